import type { ReactNode } from "react";
import { AssetKind } from "@proto/asset_pb";
import { ScopeLevel, ScopeOutcome, type Scope } from "@proto/run_pb";
import type { List } from "@/api";
import { Badge, DataTable, enumLabel, formatCount, sentenceCase, type TableColumn, type Tone } from "@/ui";

const TONES: Partial<Record<ScopeOutcome, Tone>> = {
  [ScopeOutcome.COMPLETE]: "success",
  [ScopeOutcome.DENIED]: "danger",
  [ScopeOutcome.FAILED]: "danger",
  [ScopeOutcome.HELD]: "warning",
};

/** The server tells how to approve held removals at the command line, and here there is a button. */
export function reasonOfScope({ reason }: Scope): string {
  return reason.replace(/; if they are really gone, `tarn .*/, "");
}

function listed({ level, kinds, outcome }: Scope): string {
  if (kinds.length) return sentenceCase(kinds.map((kind) => `${enumLabel(AssetKind, kind)}s`).join(", "));
  if (level === ScopeLevel.SOURCE) return "Catalogs";
  return level === ScopeLevel.CATALOG && outcome !== ScopeOutcome.HELD ? "Schemas" : "Everything";
}

function count(header: string, key: "found" | "added" | "updated" | "failed"): TableColumn<Scope> {
  const cell = (scope: Scope) => (scope[key] ? formatCount(scope[key]) : <span className="muted">0</span>);
  return { header, width: 80, align: "end", cell };
}

const COLUMNS: TableColumn<Scope>[] = [
  {
    header: "In",
    wrap: true,
    cell: (scope) => (
      <>
        {scope.target}
        <div className="muted small">{reasonOfScope(scope)}</div>
      </>
    ),
  },
  { header: "Listed", width: 140, cell: listed },
  {
    header: "Outcome",
    width: 110,
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{enumLabel(ScopeOutcome, outcome)}</Badge>,
  },
  count("Found", "found"),
  count("Added", "added"),
  count("Updated", "updated"),
  count("Failed", "failed"),
];

export function ScopesTable({ list, rows, empty }: { list?: List<Scope>; rows: Scope[]; empty: ReactNode }) {
  return (
    <DataTable
      fill
      label="Coverage"
      list={list}
      rows={rows}
      rowKey={(scope) => String(rows.indexOf(scope))}
      columns={COLUMNS}
      empty={empty}
    />
  );
}
