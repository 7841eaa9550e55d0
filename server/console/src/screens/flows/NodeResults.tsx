import type { ReactNode } from "react";
import type { NodeRun } from "@proto/flow_pb";
import {
  Card,
  CodeBlock,
  DataTable,
  EmptyState,
  formatCount,
  formatDuration,
  Notice,
  type TableColumn,
} from "@/ui";
import { Disclosure } from "@/ui/Disclosure";
import { nodeKind, NodeStatus } from "./nodes";

const NODE_COLUMNS: TableColumn<NodeRun>[] = [
  { header: "Node", cell: (node) => <NodeName {...node} /> },
  { header: "State", width: 120, cell: ({ state }) => <NodeStatus state={state} /> },
  {
    header: "Rows",
    width: 100,
    align: "end",
    cell: ({ rowCount }) => (rowCount === undefined ? "—" : formatCount(rowCount)),
  },
  { header: "Duration", width: 85, align: "end", cell: ({ duration }) => formatDuration(duration) },
];

/** What each node did in one run, with its error and its log. */
export function NodeResults({
  nodes,
  title = "Nodes",
  actions,
}: {
  nodes: readonly NodeRun[];
  title?: string;
  actions?: ReactNode;
}) {
  return (
    <>
      <Card title={title} actions={actions} flush>
        <DataTable
          label="Node results"
          rows={nodes}
          columns={NODE_COLUMNS}
          rowKey={({ id }) => id}
          empty={<EmptyState title="No node has started" />}
        />
      </Card>
      <NodeErrors nodes={nodes} />
      {nodes.map(
        ({ id, log }) =>
          log && (
            <Disclosure key={id} title={`Log of ${id}`}>
              <CodeBlock label={`Log of ${id}`}>{log}</CodeBlock>
            </Disclosure>
          ),
      )}
    </>
  );
}

export function NodeErrors({ nodes }: { nodes: readonly NodeRun[] }) {
  return nodes.map(
    ({ id, error }) =>
      error && (
        <Notice key={id} tone="danger" title={`Node ${id} failed`}>
          <span className="prose">{error}</span>
        </Notice>
      ),
  );
}

function NodeName({ id, kind, tableVersion }: NodeRun) {
  const { label, icon: Icon } = nodeKind(kind);
  return (
    <span className="row" title={label}>
      <Icon className="muted" />
      <span className="truncate">{id}</span>{" "}
      {tableVersion !== undefined && <span className="muted small">version {tableVersion}</span>}
    </span>
  );
}
