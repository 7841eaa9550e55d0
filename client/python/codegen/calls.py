"""The module `api`: a typed method for each RPC, which takes the request or its fields."""

import re
import textwrap
from collections.abc import Iterator

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import MethodDescriptorProto as Method
from google.protobuf.descriptor_pb2 import ServiceDescriptorProto as Service

from .schema import PACKAGE

HEAD = '''\
"""A method for each of Tarn's RPCs. Generated from the protos."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from google.protobuf import {modules}

from . import v1
from ._transport import Transport, filled
from ._iterators import Pager, Stream
from ._uploads import Source


class Api:
    """Every RPC. Give a method the request, or its fields, which replace the request's."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
'''

METHOD = '''
    def {name}(
        self,
{parameters}
    ) -> {returns}:
        """{documentation}
        """
        _request = filled({request}, request, {{{fields}}})
        {call}
'''

SCALARS = {
    Field.TYPE_BOOL: "bool",
    Field.TYPE_BYTES: "bytes",
    Field.TYPE_DOUBLE: "float",
    Field.TYPE_FLOAT: "float",
    Field.TYPE_STRING: "str",
}
# The fields of an upload that the transport fills in.
CHUNK = {"data", "last"}
FIELDS = DescriptorProto.FIELD_FIELD_NUMBER


def module(file: FileDescriptorProto) -> str:
    modules = (name.split("/")[-1].replace(".proto", "_pb2") for name in file.dependency)
    return HEAD.format(modules=", ".join(sorted(modules))) + "".join(_Writer(file).methods())


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()


def _class(type_name: str) -> str:
    if type_name.startswith(".google.protobuf."):
        name = type_name.rsplit(".", 1)[1]
        return f"{_snake_case(name)}_pb2.{name}"
    return type_name.replace(f".{PACKAGE}.", "v1.", 1)


def _element(field: Field) -> str:
    if field.type == Field.TYPE_ENUM:
        return f"{_class(field.type_name)}.ValueType"
    return _class(field.type_name) if field.type_name else SCALARS.get(field.type, "int")


def _type(message: DescriptorProto, field: Field) -> str:
    for entry in message.nested_type:
        if entry.options.map_entry and field.type_name.endswith(f".{message.name}.{entry.name}"):
            return f"Mapping[{', '.join(map(_element, entry.field))}]"
    is_repeated = field.label == Field.LABEL_REPEATED
    return f"Iterable[{_element(field)}]" if is_repeated else _element(field)


def _names(message: DescriptorProto) -> set[str]:
    return {field.name for field in message.field}


class _Writer:
    def __init__(self, file: FileDescriptorProto) -> None:
        self._file = file
        self._positions = {f".{PACKAGE}.{it.name}": at for at, it in enumerate(file.message_type)}
        self._comments = {
            tuple(it.path): " ".join(it.leading_comments.split())
            for it in file.source_code_info.location
        }

    def methods(self) -> Iterator[str]:
        seen: set[str] = set()
        for outer, service in enumerate(self._file.service):
            for inner, method in enumerate(service.method):
                if method.name in seen:
                    raise SystemExit(f"two services have an RPC called {method.name}")
                seen.add(method.name)
                place = (self._file.SERVICE_FIELD_NUMBER, outer, service.METHOD_FIELD_NUMBER, inner)
                yield self._method(service, method, self._comments.get(place, ""))

    def _method(self, service: Service, method: Method, comment: str) -> str:
        request, request_class = self._message(method.input_type), _class(method.input_type)
        fields = [it for it in request.field if not (method.client_streaming and it.name in CHUNK)]
        parameters = [
            *(["source: Source"] if method.client_streaming else []),
            f"request: {request_class} | None = None",
            "/",
            *(["*"] if fields else []),
            *(f"{it.name}: {_type(request, it)} | None = None" for it in fields),
        ]
        returns, call = self._call(service, method)
        return METHOD.format(
            name=_snake_case(method.name),
            parameters="\n".join(f"        {it}," for it in parameters),
            returns=returns,
            documentation=self._documentation(comment, method.input_type, fields),
            request=request_class,
            fields=", ".join(f"{it.name!r}: {it.name}" for it in fields),
            call=call,
        )

    def _call(self, service: Service, method: Method) -> tuple[str, str]:
        """The method's return type, and its last line."""
        reply = _class(method.output_type)
        arguments = f"'/{PACKAGE}.{service.name}/{method.name}', _request, {reply}"
        request_fields = _names(self._message(method.input_type))
        if method.client_streaming:
            if method.server_streaming or not request_fields >= CHUNK | {"file_name"}:
                raise SystemExit(f"{method.name} takes a stream, but is not shaped like an upload")
            return reply, f"return self._transport.upload({arguments}, source)"
        if method.server_streaming:
            return f"Stream[{reply}]", f"return self._transport.stream({arguments})"
        if method.output_type == ".google.protobuf.Empty":
            return "None", f"self._transport.unary({arguments})"
        if "page_token" in request_fields:
            page = self._message(method.output_type)
            items = next(it for it in page.field if it.label == Field.LABEL_REPEATED)
            call = f"return self._transport.paged({arguments}, lambda page: page.{items.name})"
            return f"Pager[{_element(items)}, {reply}]", call
        return reply, f"return self._transport.unary({arguments})"

    def _documentation(self, comment: str, request: str, fields: list[Field]) -> str:
        position, described = self._positions[request], []
        for index, field in enumerate(self._message(request).field):
            place = (self._file.MESSAGE_TYPE_FIELD_NUMBER, position, FIELDS, index)
            if field in fields and place in self._comments:
                text = f"{field.name}: {self._comments[place]}"
                described.append(
                    textwrap.fill(text, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
                )
        lines = [textwrap.fill(comment, 92), *(["\nArgs:"] if described else []), *described]
        escaped = "\n".join(lines).replace("\\", "\\\\").replace('"""', r"\"\"\"")
        return textwrap.indent(escaped, " " * 8).lstrip()

    def _message(self, type_name: str) -> DescriptorProto:
        return self._file.message_type[self._positions[type_name]]
