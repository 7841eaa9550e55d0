import type { IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { standIn } from "./stand-in";

type Answer = (asked: { url: URL; request: IncomingMessage; body: string }) => unknown;

/** A stand-in for a source or a model. It answers with JSON, or with 403 where `answer` gives nothing. */
export async function serveJson(answer: Answer) {
  const { url }: { url: string } = await standIn(async (response, request) => {
    const reply = await answer({ url: new URL(request.url!, url), request, body: await text(request) });
    response.writeHead(reply === undefined ? 403 : 200);
    response.end(JSON.stringify(reply ?? {}));
  });
  return url;
}

/** An OpenAI-compatible endpoint, whose answer is a function of the whole prompt. */
export function serveModel(answer: (prompt: string) => unknown) {
  return serveJson(async ({ body }) => {
    const { messages } = JSON.parse(body) as { messages: { content: string }[] };
    const reply = await answer(messages.map(({ content }) => content).join("\n"));
    const content = typeof reply === "string" ? reply : JSON.stringify(reply);
    return { choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }] };
  });
}

/** Holds an answer back until the test has seen what the console shows meanwhile. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
