import { FolderKanban, Play, SquareTerminal } from "lucide-react";
import { useEffect } from "react";
import { OnboardingService, type OnboardedTap } from "@proto/onboarding_pb";
import { RunState } from "@proto/run_pb";
import { TableService } from "@proto/table_pb";
import { assetName, call, parent, refreshAll, resourceName, splitFullName, useAction, useAll } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  Button,
  DataTable,
  describeSchedule,
  EmptyState,
  IconButton,
  LinkButton,
  plural,
  ResourceLink,
  RunStatus,
} from "@/ui";
import { labelPath } from "../items/label-paths";
import { selectAll } from "../sql/sql-names";
import { adopt, isRunning, readyTaps, type StepProps } from "./onboarding";
import { Step } from "./Step";

function rowsLanded({ lastRun }: OnboardedTap): bigint | undefined {
  return lastRun?.detail.case === "tap" ? lastRun.detail.value.landing?.rowsLanded : undefined;
}

function describeRun(tap: OnboardedTap): string {
  if (tap.problem || tap.lastRun?.state !== RunState.SUCCEEDED)
    return tap.problem || (tap.lastRun?.message ?? "");
  return `${plural(rowsLanded(tap) ?? 0, "row")} landed in ${tap.table}`;
}

export function RunStep({ onboarding }: StepProps) {
  const { name, label } = onboarding;
  const taps = readyTaps(onboarding);
  const succeeded = taps.filter(({ lastRun }) => lastRun?.state === RunState.SUCCEEDED).length;
  const hasRun = taps.some(({ lastRun }) => lastRun);
  const run = useAction(
    (datasets: string[]) => adopt(call(OnboardingService.method.runOnboarding, { name, datasets })),
    {
      inlineError: true,
    },
  );
  // Only a managed table can be queried.
  const managed = useAll(TableService.method.listTables, succeeded > 0 && { parent }, (page) => page.tables);
  useEffect(() => {
    if (succeeded > 0) void refreshAll();
  }, [succeeded]);

  function actions(tap: OnboardedTap) {
    const table = assetName("tables", splitFullName(tap.table));
    return (
      <span className="row">
        {managed.items.some((it) => it.name === table) && (
          <LinkButton size="small" icon={SquareTerminal} to={paths.sql(selectAll(table))}>
            Query
          </LinkButton>
        )}
        <IconButton
          size="small"
          icon={Play}
          label={`Run ${tap.tap}`}
          disabled={isRunning(tap)}
          onClick={() => run.mutate([tap.dataset])}
        />
      </span>
    );
  }

  const isDone = succeeded === taps.length;
  const buttons = (
    <>
      <Button
        variant={isDone ? "secondary" : "primary"}
        icon={Play}
        busy={run.isPending || taps.some(isRunning)}
        onClick={() => run.mutate([])}
      >
        {hasRun ? "Run all again" : "Run all"}
      </Button>
      <LinkButton variant={isDone ? "primary" : "secondary"} icon={FolderKanban} to={labelPath(label)}>
        Open the label
      </LinkButton>
    </>
  );
  return (
    <Step
      title="Run the taps"
      hint="Each runs once, and lands its records. This enables none of them."
      note={hasRun && `${succeeded} of ${plural(taps.length, "run")} succeeded`}
      error={run.error}
      buttons={buttons}
    >
      <DataTable
        label="Runs"
        rows={taps}
        rowKey={({ dataset }) => dataset}
        columns={[
          {
            header: "Tap",
            width: "20%",
            cell: ({ tap }) => <ResourceLink name={resourceName("taps", tap)} />,
          },
          { header: "Schedule", width: "22%", wrap: true, cell: (tap) => <When tap={tap} /> },
          {
            header: "Status",
            width: 125,
            cell: ({ lastRun }) => <RunStatus state={lastRun?.state ?? RunState.UNSPECIFIED} />,
          },
          { header: "Result", wrap: true, cell: describeRun },
          { header: "Actions", hideHeader: true, width: 140, align: "end", cell: actions },
        ]}
        empty={<EmptyState title="No tap has a pipeline yet" />}
      />
    </Step>
  );
}

function When({ tap: { schedule, enabled } }: { tap: OnboardedTap }) {
  if (!schedule) return <span className="muted">None</span>;
  return (
    <span className="row wrap">
      {describeSchedule(schedule)}{" "}
      {schedule.paused ? <Badge>Paused</Badge> : !enabled && <Badge>Disabled</Badge>}
    </span>
  );
}
