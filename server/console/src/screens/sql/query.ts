import { useEffect, useRef } from "react";
import { ResultFormat, type Row } from "@proto/data_pb";
import { SqlService, type QuerySummary } from "@proto/sql_pb";
import type { Column } from "@proto/types_pb";
import { download, parent, stream, useAction } from "@/api";
import { notify, plural } from "@/ui";

export interface QueryResult {
  sql: string;
  columns: Column[];
  rows: Row[];
  summary: QuerySummary;
  milliseconds: number;
}

export const FILE_FORMATS = [
  { label: "CSV", extension: "csv", format: ResultFormat.CSV },
  { label: "JSON Lines", extension: "jsonl", format: ResultFormat.JSON_LINES },
  { label: "Parquet", extension: "parquet", format: ResultFormat.PARQUET },
];

async function collect(sql: string, format: ResultFormat, maxRows: number, signal?: AbortSignal) {
  const replies = [];
  const request = { parent, sql, format, maxRows: BigInt(maxRows) };
  for await (const reply of stream(SqlService.method.query, request, signal)) replies.push(reply);
  const summary = replies.at(-1)?.summary;
  if (!summary) throw new Error("The result was cut off before its end.");
  return { replies, summary };
}

/** One query at a time. Starting another, or leaving the page, cancels it. */
export function useSqlQuery() {
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const query = useAction(
    async ({ sql, maxRows }: { sql: string; maxRows: number }): Promise<QueryResult> => {
      running.current?.abort();
      running.current = new AbortController();
      const start = performance.now();
      const { replies, summary } = await collect(sql, ResultFormat.ROWS, maxRows, running.current.signal);
      const [columns, rows] = [replies.flatMap((it) => it.columns), replies.flatMap((it) => it.rows)];
      return { sql, columns, rows, summary, milliseconds: performance.now() - start };
    },
    { inlineError: true, readOnly: true },
  );
  return { query, cancel: () => running.current?.abort() };
}

/** Runs the query anew, for as many rows as the server allows. */
export async function downloadResult(sql: string, { format, extension }: (typeof FILE_FORMATS)[number]) {
  const { replies, summary } = await collect(sql, format, 0);
  download(
    `result.${extension}`,
    replies.map(({ data }) => data),
  );
  if (summary.truncated) {
    notify.warning(
      "The file is incomplete",
      `The server's limit cut it at ${plural(summary.rowCount, "row")}.`,
    );
  }
  if (summary.escapedCount) {
    const cells = plural(summary.escapedCount, "cell");
    notify.warning(
      `An apostrophe was put before ${cells}`,
      "A spreadsheet would have run the text as a formula.",
    );
  }
}
