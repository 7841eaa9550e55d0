import { Ban, CircleCheck, CircleX, LoaderCircle, TriangleAlert } from "lucide-react";
import { RunState } from "@proto/run_pb";
import { StateBadge, type StateLook } from "./Badge";
import { enumLabel } from "./format";

const LOOKS: Partial<Record<RunState, StateLook>> = {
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
  return <StateBadge look={LOOKS[state]}>{enumLabel(RunState, state) || "Never run"}</StateBadge>;
}
