import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** An HTTP server for what cannot be had here: a source that refuses or hangs, or a language model. */
export async function standIn(answer: (response: ServerResponse, request: IncomingMessage) => void) {
  const authorizations: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    authorizations.push(request.headers.authorization);
    answer(response.setHeader("content-type", "application/json"), request);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** What each request so far has sent. */
    authorizations,
    close: () => server.close().closeAllConnections(),
  };
}
