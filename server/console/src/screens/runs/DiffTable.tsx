import type { ReactNode } from "react";
import { ChangeType, type Change } from "@proto/change_pb";
import type { AssetDiff } from "@proto/history_pb";
import type { List } from "@/api";
import { Badge, DataTable, enumLabel, ResourceLink, type TableColumn, type Tone } from "@/ui";
import { describeDiff, subjectOf } from "../asset/differences";

const MOST_LINES = 6;

const TONES: Partial<Record<ChangeType, Tone>> = {
  [ChangeType.ADDED]: "success",
  [ChangeType.REMOVED]: "danger",
  [ChangeType.ALTERED]: "accent",
  [ChangeType.RENAMED]: "accent",
  [ChangeType.REPLACED]: "accent",
};

function Subject({ change }: { change: Change }) {
  const { kind, fullName, sequence } = change;
  // A change that is only planned has no sequence, and what it is about may have no page yet.
  if (!sequence || ["tag", "connection", "ingestion"].includes(kind)) return fullName;
  return <ResourceLink name={subjectOf(change)} />;
}

function Details({ diff }: { diff: AssetDiff }) {
  const { change, differences, downstream, downstreamTruncated } = diff;
  const lines = differences.length || change?.previousFullName ? describeDiff(diff) : [];
  const isCut = downstreamTruncated || downstream.length > MOST_LINES;
  return (
    <>
      {lines.slice(0, MOST_LINES).map((line, place) => (
        <div key={place}>{line}</div>
      ))}
      {lines.length > MOST_LINES && <div className="muted">and {lines.length - MOST_LINES} more</div>}
      {downstream.length > 0 && (
        <div className="muted small">
          Downstream: {downstream.slice(0, MOST_LINES).join(", ")}
          {isCut && ", and more"}
        </div>
      )}
    </>
  );
}

const COLUMNS: TableColumn<AssetDiff>[] = [
  {
    header: "Change",
    width: 120,
    cell: ({ change }) =>
      change && <Badge tone={TONES[change.type]}>{enumLabel(ChangeType, change.type)}</Badge>,
  },
  { header: "Object", cell: ({ change }) => change && <Subject change={change} /> },
  { header: "Details", wrap: true, cell: (diff) => <Details diff={diff} /> },
  {
    header: "Effect",
    hideHeader: true,
    width: 96,
    cell: ({ breaking }) => breaking && <Badge tone="danger">Breaking</Badge>,
  },
];

/** What a run changed, or would change. */
export function DiffTable({
  list,
  rows,
  empty,
}: {
  list?: List<AssetDiff>;
  rows: AssetDiff[];
  empty: ReactNode;
}) {
  return (
    <DataTable
      fill
      label="Changes"
      list={list}
      rows={rows}
      rowKey={({ change }) => [change?.sequence, change?.type, change?.kind, change?.fullName].join()}
      columns={COLUMNS}
      empty={empty}
    />
  );
}
