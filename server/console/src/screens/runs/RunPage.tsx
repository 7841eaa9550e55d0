import { CircleStop, RotateCw } from "lucide-react";
import { Fragment } from "react";
import { Link, useParams } from "react-router";
import { RunService, RunState, type Run } from "@proto/run_pb";
import { call, collectionOf, fullNameOf, lastPart, resourceName, useAction } from "@/api";
import { pathOf, paths } from "@/app/paths";
import {
  Button,
  ErrorNotice,
  formatDuration,
  formatTime,
  isActive,
  kindOf,
  Loading,
  Notice,
  Page,
  Progress,
  RelativeTime,
  ResourceLink,
  RunStatus,
} from "@/ui";
import { useFollowedRun } from "../items/follow-run";
import { useStartRun } from "./actions";
import { IngestionRun } from "./IngestionRun";
import { ItemRun } from "./ItemRun";
import styles from "./runs.module.css";
import { TRIGGERS } from "./summary";

const STARTED_ALONE = ["ingestions", "flows", "taps"];

export function RunPage() {
  const { id = "" } = useParams();
  const name = resourceName("runs", id);
  const { latest: run, error, retry } = useFollowedRun(name);
  return (
    <Page
      fill
      title={`Run #${id}`}
      crumbs={[
        { label: "Runs", to: "/runs" },
        ...(run ? [{ label: fullNameOf(run.item), to: pathOf(run.item) }] : []),
      ]}
      badges={<span role="status">{run && <RunStatus state={run.state} />}</span>}
      actions={run && <Actions run={run} />}
    >
      <ErrorNotice error={error} onRetry={retry} />
      {run ? <Body key={name} run={run} /> : !error && <Loading />}
    </Page>
  );
}

function Actions({ run: { name, item, state, full, only, detail } }: { run: Run }) {
  const start = useStartRun();
  const cancel = useAction(() => call(RunService.method.cancelRun, { name }));
  if (isActive(state)) {
    const isStopping = detail.case === "enabling" && detail.value.cancelRequested;
    return (
      <Button icon={CircleStop} busy={cancel.isPending || isStopping} onClick={() => cancel.mutate()}>
        {isStopping ? "Stopping after this tap" : "Cancel run"}
      </Button>
    );
  }
  if (!STARTED_ALONE.includes(collectionOf(item))) return null;
  // A run's own parameters may come back masked, so they cannot be repeated from here.
  if (detail.case === "tap" && Object.keys(detail.value.parameters).length > 0) return null;
  return (
    <Button icon={RotateCw} busy={start.isPending} onClick={() => start.mutate({ item, full, only })}>
      Run again
    </Button>
  );
}

function Body({ run }: { run: Run }) {
  const { state, message, detail, counts } = run;
  const isIngestion = collectionOf(run.item) === "ingestions";
  const nodes = detail.case === "flow" ? detail.value : undefined;
  // Held removals have a notice of their own.
  const isOnlyHeld = Boolean(counts?.held) && !counts?.failed && !run.scopes?.denied && !run.scopes?.failed;
  const tone = state === RunState.FAILED ? "danger" : state === RunState.PARTIAL ? "warning" : "info";
  return (
    <>
      <Origin run={run} />
      {isActive(state) && (
        <div>
          <Progress label="Progress" value={nodes?.completedNodes} max={nodes?.totalNodes} />
        </div>
      )}
      {message && !(isOnlyHeld && state === RunState.PARTIAL) && <Notice tone={tone}>{message}</Notice>}
      {isIngestion ? <IngestionRun run={run} /> : <ItemRun run={run} />}
    </>
  );
}

function links(names: string[]) {
  return names.length > 0 && names.map((name, place) => <ResourceLink key={place} name={name} />);
}

function Origin({ run }: { run: Run }) {
  const facts = Object.entries({
    [kindOf(run.item).label]: <ResourceLink name={run.item} />,
    Trigger: TRIGGERS[run.trigger],
    By: run.creator,
    Due: run.slotTime && formatTime(run.slotTime),
    Started: <RelativeTime time={run.startTime} fallback="Not yet" />,
    Duration: run.duration && formatDuration(run.duration),
    Reads: run.only ? `Only ${run.only}` : run.full && "Every asset again",
    Approves: run.approvedRun && <Link to={paths.run(run.approvedRun)}>#{lastPart(run.approvedRun)}</Link>,
    Attempt: run.attempt > 1 && run.attempt,
    "Updated tables": links(run.triggerTables),
    "Led here by": links(run.triggerChain),
  });
  return (
    <dl className={styles.origin}>
      {facts.map(([name, value]) => (
        <Fragment key={name}>
          {value && (
            <div>
              <dt className="muted small">{name}</dt>
              <dd className="row wrap">{value}</dd>
            </div>
          )}
        </Fragment>
      ))}
    </dl>
  );
}
