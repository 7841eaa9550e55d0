import {
  create,
  toBinary,
  type DescMessage,
  type DescMethodClientStreaming,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { authorization } from "./client";

const CHUNK_BYTES = 1 << 20;

/** Sends a file to a call that takes a stream. A browser cannot stream a request, so one body holds all its messages. */
export async function upload<I extends DescMessage, O extends DescMessage>(
  method: DescMethodClientStreaming<I, O>,
  settings: MessageInitShape<I>,
  file: Blob,
  signal?: AbortSignal,
): Promise<MessageShape<O>> {
  const frames: Blob[] = [];
  for (let start = 0; start === 0 || start < file.size; start += CHUNK_BYTES) {
    const data = new Uint8Array(await file.slice(start, start + CHUNK_BYTES).arrayBuffer());
    const message = { ...(start === 0 && settings), data, last: start + CHUNK_BYTES >= file.size };
    const bytes = toBinary(method.input, create(method.input, message as unknown as MessageInitShape<I>));
    frames.push(new Blob([encodeEnvelope(0, bytes)]));
  }
  // The reply is that of a unary call, so only the request's body is replaced.
  const transport = createGrpcWebTransport({
    baseUrl: location.origin,
    fetch: (address, request) => fetch(address, { ...request, body: new Blob(frames) }),
  });
  const unary = { ...method, methodKind: "unary" } as DescMethodUnary<I, O>;
  return (await transport.unary(unary, signal, undefined, authorization(), settings)).message;
}

/** Hands bytes or text to the browser as a file to save. */
export function download(fileName: string, parts: (Uint8Array | string)[]): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(parts as BlobPart[], { type: "application/octet-stream" }));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
