import { Code, Eye, FileText, Save, SquareTerminal, Table2, type LucideIcon } from "lucide-react";
import { FlowNodeKind, NodeState } from "@proto/flow_pb";
import { RunState, type Run } from "@proto/run_pb";
import { Badge, enumLabel, RunStatus } from "@/ui";

const KINDS: Record<FlowNodeKind, { label: string; icon: LucideIcon }> = {
  [FlowNodeKind.UNSPECIFIED]: { label: "Node", icon: Code },
  [FlowNodeKind.READ]: { label: "Read", icon: Table2 },
  [FlowNodeKind.FILE]: { label: "File", icon: FileText },
  [FlowNodeKind.SQL]: { label: "SQL", icon: SquareTerminal },
  [FlowNodeKind.PYTHON]: { label: "Python", icon: Code },
  [FlowNodeKind.WRITE]: { label: "Write", icon: Save },
  [FlowNodeKind.WRITE_VIRTUAL]: { label: "Virtual table", icon: Eye },
};

const AS_RUN: Partial<Record<NodeState, RunState>> = {
  [NodeState.RUNNING]: RunState.RUNNING,
  [NodeState.SUCCEEDED]: RunState.SUCCEEDED,
  [NodeState.FAILED]: RunState.FAILED,
  [NodeState.CANCELLED]: RunState.CANCELLED,
};

export function nodeKind(kind: FlowNodeKind): { label: string; icon: LucideIcon } {
  return KINDS[kind] ?? KINDS[FlowNodeKind.UNSPECIFIED];
}

export function flowRunOf(run: Run | undefined) {
  return run?.detail.case === "flow" ? run.detail.value : undefined;
}

export function NodeStatus({ state }: { state: NodeState }) {
  const runState = AS_RUN[state];
  return runState ? <RunStatus state={runState} /> : <Badge>{enumLabel(NodeState, state)}</Badge>;
}
