"""Receives traces over OTLP/gRPC, with OpenTelemetry's own service definition.

Prints its URL. When standard input closes, it prints the spans as one JSON array.
"""

import json
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status


def plain(attributes: Iterable[KeyValue]) -> dict[str, Any]:
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


def describe(span: Span) -> dict[str, Any]:
    return {
        "name": span.name,
        "kind": Span.SpanKind.Name(span.kind),
        "trace": span.trace_id.hex(),
        "id": span.span_id.hex(),
        "parent": span.parent_span_id.hex(),
        "failed": span.status.code == Status.STATUS_CODE_ERROR,
        "status": span.status.message,
        "attributes": plain(span.attributes),
        "events": [event.name for event in span.events],
    }


class Receiver(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self) -> None:
        self.spans: list[dict[str, Any]] = []

    def Export(
        self, request: trace_service_pb2.ExportTraceServiceRequest, context: grpc.ServicerContext
    ) -> trace_service_pb2.ExportTraceServiceResponse:
        headers = dict(context.invocation_metadata())
        for batch in request.resource_spans:
            sender = {"resource": plain(batch.resource.attributes), "headers": headers}
            for scope in batch.scope_spans:
                self.spans.extend(describe(span) | sender for span in scope.spans)
        return trace_service_pb2.ExportTraceServiceResponse()


def main() -> None:
    server, receiver = grpc.server(ThreadPoolExecutor(1)), Receiver()
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(receiver, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"http://127.0.0.1:{port}", flush=True)
    sys.stdin.read()
    server.stop(None).wait()
    print(json.dumps(receiver.spans))


if __name__ == "__main__":
    main()
