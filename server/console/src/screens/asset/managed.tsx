import type { UseQueryResult } from "@tanstack/react-query";
import { History, Rows3 } from "lucide-react";
import type { TableVersion } from "@proto/data_pb";
import { TableService, type ManagedTable } from "@proto/table_pb";
import { usePaged, useRpc } from "@/api";
import {
  Badge,
  Card,
  DataTable,
  EmptyState,
  Facts,
  formatCount,
  formatTime,
  LinkButton,
  Loaded,
  Notice,
  plural,
  RelativeTime,
  RowsGrid,
  SelectField,
  sentenceCase,
  useParam,
  type TableColumn,
} from "@/ui";
import { resourceLinks } from "./Details";

function useVersions(table: string | false) {
  return usePaged(
    TableService.method.listTableVersions,
    table && { parent: table },
    (page) => page.tableVersions,
  );
}

/** A table's first rows, as they are or as they were. A virtual table has no `newest` version. */
export function Preview({ table, newest }: { table: string; newest: bigint | undefined }) {
  const [wanted, setWanted] = useParam("version");
  const version = /^\d{1,18}$/.test(wanted) ? BigInt(wanted) : undefined;
  const versions = useVersions(newest !== undefined && table);
  const preview = useRpc(TableService.method.previewTable, { name: table, version });
  const options = versions.items.map((it) => ({
    value: String(it.version),
    label: `Version ${it.version}${it.commitTime ? ` · ${formatTime(it.commitTime)}` : ""}`,
  }));
  if (version !== undefined && !options.some(({ value }) => value === wanted))
    options.push({ value: wanted, label: `Version ${wanted}` });
  const rows = preview.data?.rows.length;
  return (
    <>
      <div className="row">
        {newest !== undefined && (
          <SelectField
            label="Version"
            hideLabel
            value={wanted}
            options={[{ value: "", label: `Newest (version ${newest})` }, ...options]}
            onChange={setWanted}
          />
        )}
        {rows !== undefined && (
          <span className="muted small">
            {preview.data?.truncated ? `The first ${formatCount(rows)} rows` : plural(rows, "row")}
          </span>
        )}
      </div>
      <Loaded query={preview}>
        {({ columns, rows }) =>
          rows.length ? (
            <RowsGrid label="Preview" fill columns={columns} rows={rows} />
          ) : (
            <EmptyState icon={Rows3} title="No rows" />
          )
        }
      </Loaded>
    </>
  );
}

function metricsText(metrics: Record<string, string>): string {
  const counts = Object.entries(metrics).filter(([key, value]) => /rows/i.test(key) && value !== "0");
  const words = (key: string) =>
    key.replace(/[A-Z]/g, "_$&").toLowerCase().replace(/^num_/, "").replaceAll("_", " ");
  return counts
    .map(([key, value]) => `${words(key)}: ${value}`)
    .sort()
    .join(", ");
}

const VERSION_COLUMNS: TableColumn<TableVersion>[] = [
  {
    header: "Version",
    width: 80,
    cell: ({ version }) => <strong className="numeric">{String(version)}</strong>,
  },
  { header: "When", width: 130, cell: ({ commitTime }) => <RelativeTime time={commitTime} /> },
  {
    header: "Operation",
    width: 170,
    cell: ({ operation, parameters }) => (
      <>
        {sentenceCase(operation)} {parameters.mode && <Badge>{parameters.mode}</Badge>}
      </>
    ),
  },
  {
    header: "Rows",
    wrap: true,
    cell: ({ metrics }) => <span className="muted">{metricsText(metrics)}</span>,
  },
  {
    header: "Preview",
    hideHeader: true,
    width: 96,
    align: "end",
    cell: ({ version }) => (
      <LinkButton
        size="small"
        aria-label={`Preview version ${version}`}
        to={`?tab=preview&version=${version}`}
      >
        Preview
      </LinkButton>
    ),
  },
];

export function DeltaHistory({ table }: { table: string }) {
  return (
    <DataTable
      label="Delta history"
      fill
      columns={VERSION_COLUMNS}
      list={useVersions(table)}
      rowKey={({ version }) => String(version)}
      empty={<EmptyState icon={History} title="Nothing has been written" />}
    />
  );
}

/** What computes a virtual table, and what keeps it from being inlined. */
export function Producer({ query }: { query: UseQueryResult<ManagedTable> }) {
  return (
    <Loaded query={query}>
      {({ producerFlow, sql, optimized, blockers, consumerFlows }) => (
        <>
          <Card>
            <Facts
              entries={[
                [
                  "Produced by",
                  resourceLinks([producerFlow]) || (sql ? "Its saved query" : "A flow that you may not see"),
                ],
                [
                  "When it is read",
                  optimized ? "It is inlined in the reader’s plan" : "Some of it is computed whole",
                ],
                ["Read by", resourceLinks(consumerFlows)],
              ]}
            />
          </Card>
          {blockers.length > 0 && (
            <Notice tone="warning" title="What keeps it from being inlined">
              <ul>
                {blockers.map((blocker) => (
                  <li key={blocker}>{blocker}</li>
                ))}
              </ul>
            </Notice>
          )}
        </>
      )}
    </Loaded>
  );
}
