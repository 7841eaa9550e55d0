import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleX,
  LoaderCircle,
  TriangleAlert,
  type LucideIcon,
} from "lucide-react";
import { RunState } from "@proto/run_pb";
import { Badge, type Tone } from "./Badge";
import { enumLabel } from "./format";

const LOOKS: Partial<Record<RunState, [Tone, LucideIcon]>> = {
  [RunState.RUNNING]: ["accent", LoaderCircle],
  [RunState.SUCCEEDED]: ["success", CircleCheck],
  [RunState.PARTIAL]: ["warning", TriangleAlert],
  [RunState.FAILED]: ["danger", CircleX],
  [RunState.CANCELLED]: ["neutral", Ban],
};

export function isActive(state: RunState): boolean {
  return state === RunState.QUEUED || state === RunState.RUNNING;
}

export function RunStatus({ state }: { state: RunState }) {
  const [tone, icon] = LOOKS[state] ?? ["neutral", CircleDashed];
  return (
    <Badge tone={tone} icon={icon} spin={state === RunState.RUNNING}>
      {enumLabel(RunState, state) || "Never run"}
    </Badge>
  );
}
