import { EnablingPhase } from "@proto/enabling_pb";
import { BuildStatus } from "@proto/onboarding_run_pb";
import { RunState, Trigger, type AssetCounts, type Run } from "@proto/run_pb";
import { formatCount, plural } from "@/ui";

export const TRIGGERS: Record<Trigger, string> = {
  [Trigger.UNSPECIFIED]: "—",
  [Trigger.MANUAL]: "By hand",
  [Trigger.SCHEDULE]: "Schedule",
  [Trigger.APPROVAL]: "Approval",
  [Trigger.TABLE]: "Table update",
};

function describeCounts(counts: AssetCounts): string {
  const changes = (["added", "updated", "removed", "held", "failed"] as const)
    .filter((key) => counts[key])
    .map((key) => `${formatCount(counts[key])} ${key}`);
  if (changes.length) return changes.join(", ");
  return counts.unchanged ? `${plural(counts.unchanged, "asset")} unchanged` : "Nothing stored";
}

/** What a run of any kind has done, in one line. */
export function summaryOf({ state, message, counts, detail }: Run): string {
  if (state === RunState.FAILED || state === RunState.QUEUED) return message;
  switch (detail.case) {
    case "flow":
      return `${detail.value.completedNodes} of ${plural(detail.value.totalNodes, "node")}`;
    case "tap":
      return `${plural(detail.value.recordCount, "record")} fetched`;
    case "pipeline":
      return `${plural(detail.value.rowsLanded, "row")} landed`;
    case "enabling": {
      const { steps } = detail.value;
      const landed = steps.filter(({ phase }) => phase === EnablingPhase.LANDED);
      return `${landed.length} of ${plural(steps.length, "tap")} landed`;
    }
    case "onboarding": {
      const { taps } = detail.value;
      const built = taps.filter(({ status }) => status === BuildStatus.BUILT);
      return `${built.length} of ${plural(taps.length, "tap")} built`;
    }
    default:
      return counts ? describeCounts(counts) : message;
  }
}
