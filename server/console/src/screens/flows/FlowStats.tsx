import type { Flow } from "@proto/flow_pb";
import type { RunStatistics } from "@proto/run_statistics_pb";
import { formatCount, RelativeTime, Stat, Stats } from "@/ui";

export function successRate(statistics: RunStatistics | undefined): string {
  const hasOutcome = statistics && statistics.succeeded + statistics.failed > 0;
  return hasOutcome ? `${Math.round(statistics.successRate * 100)}%` : "—";
}

export function FlowStats({ flow: { statistics, artifactCount } }: { flow: Flow }) {
  return (
    <Stats>
      <Stat label="Total runs" value={formatCount(statistics?.total ?? 0)} />
      <Stat label="Success rate" value={successRate(statistics)} />
      <Stat label="Last run" value={<RelativeTime time={statistics?.lastRunTime} />} />
      <Stat label="Artifacts" value={formatCount(artifactCount)} />
    </Stats>
  );
}
