"""Compiles the protos into one file, so that all their messages are in one module."""

import keyword
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet
from grpc_tools import protoc

PACKAGE = "tarn.v1"


@dataclass(frozen=True)
class Schema:
    file: FileDescriptorProto
    # Protobuf's own files, such as timestamp.proto.
    imports: list[FileDescriptorProto]


def compile_protos(protos: Path) -> Schema:
    sources = sorted(path.relative_to(protos).as_posix() for path in protos.glob("tarn/v1/*.proto"))
    if not sources:
        raise SystemExit(f"{protos} has no protos: build the package inside Tarn's repository")
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "descriptors")
        paths = [f"--proto_path={it}" for it in (protos, resources.files("grpc_tools") / "_proto")]
        options = ["--include_imports", "--include_source_info", f"--descriptor_set_out={out}"]
        if protoc.main(["protoc", *paths, *options, *sources]) != 0:
            raise SystemExit("the protos do not compile")
        files = FileDescriptorSet.FromString(out.read_bytes()).file

    imports = [file for file in files if file.package != PACKAGE]
    merged = FileDescriptorProto(
        name="tarn_client/v1.proto",
        package=PACKAGE,
        syntax="proto3",
        dependency=[file.name for file in imports],
    )
    for file in files:
        if file.package == PACKAGE:
            _append(merged, file)
    _rename_keywords(merged.message_type)
    return Schema(merged, imports)


def _append(merged: FileDescriptorProto, file: FileDescriptorProto) -> None:
    # A comment is found by its definition's position, which moves up by what came before.
    offsets = {
        FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER: len(merged.message_type),
        FileDescriptorProto.ENUM_TYPE_FIELD_NUMBER: len(merged.enum_type),
        FileDescriptorProto.SERVICE_FIELD_NUMBER: len(merged.service),
    }
    for location in file.source_code_info.location:
        if location.leading_comments and len(location.path) > 1 and location.path[0] in offsets:
            location.path[1] += offsets[location.path[0]]
            merged.source_code_info.location.append(location)
    merged.message_type.extend(file.message_type)
    merged.enum_type.extend(file.enum_type)
    merged.service.extend(file.service)


def _rename_keywords(messages: Iterable[DescriptorProto]) -> None:
    """`from` becomes `from_`. Its number and its name in JSON stay."""
    for message in messages:
        for field in message.field:
            if keyword.iskeyword(field.name):
                field.name += "_"
        _rename_keywords(message.nested_type)
