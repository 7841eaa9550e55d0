import { useMemo } from "react";
import { NodeState, type CheckFlowResponse, type FlowNode, type NodeRun } from "@proto/flow_pb";
import { formatDuration, plural, type Tone } from "@/ui";
import { GraphCanvas } from "@/ui/GraphCanvas";
import styles from "./flows.module.css";
import { nodeKind, NodeStatus } from "./nodes";

interface FlowGraphProps {
  graph: Pick<CheckFlowResponse, "nodes" | "edges">;
  /** What the nodes did in a run of this very text. */
  results: readonly NodeRun[] | undefined;
  /** The picture is of an earlier text, since the present one has mistakes. */
  isStale: boolean;
  onPick: (line: number) => void;
}

const TONES: Partial<Record<NodeState, Tone>> = {
  [NodeState.RUNNING]: "accent",
  [NodeState.FAILED]: "danger",
};

export function FlowGraph({ graph, results, isStale, onPick }: FlowGraphProps) {
  const nodes = graph.nodes.map((node) => {
    const result = results?.find(({ id }) => id === node.id);
    return {
      id: node.id,
      width: 224,
      height: 56,
      tone: result && TONES[result.state],
      dimmed: isStale,
      content: <Node node={node} result={result} onPick={onPick} />,
    };
  });
  const edges = useMemo(
    () =>
      graph.edges.map(({ from, to }) => ({ id: `${from} ${to}`, source: from, target: to, dimmed: isStale })),
    [graph.edges, isStale],
  );
  return <GraphCanvas label="Graph" direction="TB" nodes={nodes} edges={edges} />;
}

function Node({
  node,
  result,
  onPick,
}: { node: FlowNode; result?: NodeRun } & Pick<FlowGraphProps, "onPick">) {
  const { label, icon: Icon } = nodeKind(node.kind);
  const subject = node.code ? "" : node.path || node.tables.join(", ");
  const facts = [
    subject || label,
    result?.rowCount !== undefined && plural(result.rowCount, "row"),
    result?.duration && formatDuration(result.duration),
  ];
  return (
    <button
      type="button"
      className={styles.node}
      title={`${label} node, at line ${node.line}`}
      onClick={() => onPick(node.line)}
    >
      <span className="row">
        <Icon size={14} className="muted" />
        <strong className="grow truncate">{node.id}</strong> {result && <NodeStatus state={result.state} />}
      </span>{" "}
      <span className="muted small truncate">{facts.filter(Boolean).join(" · ")}</span>
    </button>
  );
}
