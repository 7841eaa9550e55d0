import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Run } from "@proto/run_pb";
import { lastPart, type List } from "@/api";
import { paths } from "@/app/paths";
import { DataTable, formatDuration, RelativeTime, ResourceLink, RunStatus } from "@/ui";
import { summaryOf, TRIGGERS } from "./summary";

interface RunsTableProps {
  list: List<Run>;
  rows?: Run[];
  /** Whether the runs are of several items. */
  showsItem?: boolean;
  empty: ReactNode;
}

export function RunsTable({ list, rows = list.items, showsItem = false, empty }: RunsTableProps) {
  return (
    <DataTable
      fill
      label="Runs"
      list={list}
      rows={rows}
      rowKey={({ name }) => name}
      empty={empty}
      columns={[
        { header: "Run", width: 90, cell: ({ name }) => <Link to={paths.run(name)}>#{lastPart(name)}</Link> },
        showsItem && { header: "Item", cell: ({ item }) => <ResourceLink name={item} /> },
        { header: "State", width: 125, cell: ({ state }) => <RunStatus state={state} /> },
        { header: "Result", cell: (run) => <span title={summaryOf(run)}>{summaryOf(run)}</span> },
        { header: "Trigger", width: 115, cell: ({ trigger }) => TRIGGERS[trigger] },
        { header: "Queued", width: 130, cell: ({ createTime }) => <RelativeTime time={createTime} /> },
        { header: "Duration", width: 100, align: "end", cell: ({ duration }) => formatDuration(duration) },
      ]}
    />
  );
}
