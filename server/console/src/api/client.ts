import type {
  DescMessage,
  DescMethodServerStreaming,
  DescMethodUnary,
  MessageInitShape,
  MessageShape,
} from "@bufbuild/protobuf";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { currentToken } from "./session";

const transport = createGrpcWebTransport({ baseUrl: location.origin });

export function authorization(): Record<string, string> {
  const token = currentToken();
  return token ? { authorization: `Bearer ${token}` } : {};
}

export async function call<I extends DescMessage, O extends DescMessage>(
  method: DescMethodUnary<I, O>,
  request: MessageInitShape<I>,
  signal?: AbortSignal,
): Promise<MessageShape<O>> {
  return (await transport.unary(method, signal, undefined, authorization(), request)).message;
}

/** The messages of a server stream. Aborting the signal hangs up. */
export async function* stream<I extends DescMessage, O extends DescMessage>(
  method: DescMethodServerStreaming<I, O>,
  request: MessageInitShape<I>,
  signal?: AbortSignal,
): AsyncGenerator<MessageShape<O>> {
  const requests = (async function* () {
    yield await Promise.resolve(request);
  })();
  yield* (await transport.stream(method, signal, undefined, authorization(), requests)).message;
}

/** Every item of a paged list. For lists that people keep by hand; others want `usePaged`. */
export async function listAll<I extends DescMessage, O extends DescMessage, Item>(
  method: DescMethodUnary<I, O>,
  request: MessageInitShape<I>,
  itemsOf: (page: MessageShape<O>) => Item[],
  signal?: AbortSignal,
): Promise<Item[]> {
  const items: Item[] = [];
  let pageToken: string | undefined = "";
  while (pageToken !== undefined) {
    const page: MessageShape<O> = await call(method, { pageSize: 1000, ...request, pageToken }, signal);
    items.push(...itemsOf(page));
    pageToken = nextPageToken(page);
  }
  return items;
}

export function nextPageToken(page: object): string | undefined {
  return (page as { nextPageToken?: string }).nextPageToken || undefined;
}
