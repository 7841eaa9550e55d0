import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const table = (name: string) => ({
  name,
  table_type: "MANAGED",
  columns: [{ name: "id", type_text: "int", type_name: "INT", position: 0 }],
});

/**
 * A stand-in for Unity Catalog with one schema, `main`, of generated tables. A real source of that size takes
 * minutes to fill, and SQLite reads its whole schema again for each page.
 */
export async function startVastSource(size: number) {
  function answer({ pathname, searchParams }: URL) {
    const [collection, fullName] = pathname.split("/").slice(4);
    if (collection === "schemas") return fullName ? { name: "main" } : { schemas: [{ name: "main" }] };
    if (collection !== "tables") return {};
    if (fullName) return table(fullName.split(".")[2]);
    const start = Number(searchParams.get("page_token"));
    const end = Math.min(start + Number(searchParams.get("max_results")), size);
    const tables = Array.from({ length: end - start }, (_, place) => table(`t${start + place}`));
    return { tables, next_page_token: end < size ? String(end) : undefined };
  }
  const server = createServer((request, response) => {
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify(answer(new URL(request.url!, url))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, stop: () => server.close().closeAllConnections() };
}
