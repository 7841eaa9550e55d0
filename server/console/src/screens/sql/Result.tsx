import type { UseMutationResult } from "@tanstack/react-query";
import { Download, SquareTerminal } from "lucide-react";
import { Code, hasCode, useAction } from "@/api";
import {
  Badge,
  Button,
  EmptyState,
  ErrorNotice,
  formatDuration,
  Loading,
  Menu,
  Notice,
  plural,
  RowsGrid,
} from "@/ui";
import { downloadResult, FILE_FORMATS, type QueryResult } from "./query";

export function Result({
  query,
}: {
  query: Pick<UseMutationResult<QueryResult>, "data" | "error" | "isPending">;
}) {
  if (query.isPending) return <Loading label="Running" />;
  if (hasCode(query.error, Code.Canceled)) return <Notice>The query was cancelled.</Notice>;
  if (query.error) return <ErrorNotice title="The query failed" error={query.error} />;
  if (query.data) return <Rows {...query.data} />;
  return (
    <EmptyState icon={SquareTerminal} title="Results appear here">
      Write a query, or pick a table to start from. Ctrl+Space completes names, and Ctrl+Enter runs.
    </EmptyState>
  );
}

function Rows({ sql, columns, rows, summary, milliseconds }: QueryResult) {
  const save = useAction((format: (typeof FILE_FORMATS)[number]) => downloadResult(sql, format), {
    readOnly: true,
  });
  return (
    <>
      <div className="row">
        <span role="status" className="row">
          <strong>{plural(rows.length, "row")}</strong>{" "}
          <span className="muted">in {formatDuration(milliseconds)}</span>{" "}
          {summary.truncated && <Badge tone="warning">Cut at the limit</Badge>}
        </span>
        <Menu
          label="Download"
          heading="All rows, queried anew"
          items={FILE_FORMATS.map((format) => ({ label: format.label, onSelect: () => save.mutate(format) }))}
        >
          <Button size="small" variant="ghost" icon={Download} className="push" busy={save.isPending}>
            Download
          </Button>
        </Menu>
      </div>
      <RowsGrid label="Result" columns={columns} rows={rows} fill />
    </>
  );
}
