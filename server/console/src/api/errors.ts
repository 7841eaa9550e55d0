import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { Code, ConnectError } from "@connectrpc/connect";

export { Code };

export function hasCode(error: unknown, code: Code): boolean {
  return error instanceof ConnectError && error.code === code;
}

/** What went wrong, in the server's words. */
export function messageOf(error: unknown): string {
  if (error instanceof ConnectError) {
    return error.cause instanceof TypeError
      ? "The server did not answer. Check that it is running."
      : error.rawMessage;
  }
  return error instanceof Error ? error.message : String(error);
}

/** The stable reason of an error, such as `NOT_INDEXED`. */
export function reasonOf(error: unknown): string | undefined {
  return detailsOf(error, "google.rpc.ErrorInfo").map((info) => textField(info, 1))[0];
}

/** What is wrong with each field of a refused request, by the field's path. */
export function violationsOf(error: unknown): Record<string, string> {
  const violations = detailsOf(error, "google.rpc.BadRequest").flatMap((request) => fields(request, 1));
  return Object.fromEntries(
    violations.map((violation) => [textField(violation, 1), textField(violation, 2)]),
  );
}

function detailsOf(error: unknown, type: string): Uint8Array[] {
  if (!(error instanceof ConnectError)) return [];
  return error.details.flatMap((detail) => ("type" in detail && detail.type === type ? [detail.value] : []));
}

// Google's two detail messages are not among Tarn's protos, so their few fields are read by number.
function fields(message: Uint8Array, wanted: number): Uint8Array[] {
  const reader = new BinaryReader(message);
  const values: Uint8Array[] = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) values.push(reader.bytes());
    else reader.skip(type, number);
  }
  return values;
}

function textField(message: Uint8Array, number: number): string {
  return new TextDecoder().decode(fields(message, number)[0]);
}
