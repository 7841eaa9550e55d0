"""The module `v1`, and its type stub."""

import subprocess
import sys

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from .schema import Schema

# protoc's own output refuses any protobuf older than the compiler, and other packages often hold
# protobuf back. So the installed protobuf builds the classes from the descriptor.
MODULE = '''\
"""The messages and enums of tarn.v1. Generated from the protos."""

from google.protobuf import descriptor_pool as _descriptor_pool
from google.protobuf.internal import builder as _builder
{imports}

DESCRIPTOR = _descriptor_pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
'''


def module(file: FileDescriptorProto) -> str:
    bare = FileDescriptorProto()
    bare.CopyFrom(file)
    bare.ClearField("source_code_info")
    modules = (name.removesuffix(".proto").replace("/", ".") + "_pb2" for name in file.dependency)
    imports = "\n".join(f"import {name} as _" for name in modules)
    return MODULE.format(imports=imports, descriptor=bare.SerializeToString(deterministic=True))


def stub(schema: Schema) -> str:
    request = CodeGeneratorRequest(
        file_to_generate=[schema.file.name],
        parameter="quiet",
        proto_file=[*schema.imports, schema.file],
    )
    plugin = [sys.executable, "-m", "mypy_protobuf.main"]
    reply = subprocess.check_output(plugin, input=request.SerializeToString())
    return CodeGeneratorResponse.FromString(reply).file[0].content
