import { Droplet, FlaskConical, Play, RotateCcw } from "lucide-react";
import { useState } from "react";
import { useNavigate, useParams } from "react-router";
import { RunService, RunState, type Run } from "@proto/run_pb";
import { TapSchema, TapService, type Tap } from "@proto/tap_pb";
import { call, lastPart, refreshAll, resourceName, useAction, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  isActive,
  LinkButton,
  Loaded,
  Notice,
  Page,
  plural,
  RelativeTime,
  RunStatus,
  Switch,
  Tabs,
  useSetParams,
} from "@/ui";
import { useDraft } from "../items/draft";
import { ItemMenu } from "../items/ItemMenu";
import { ItemRuns } from "../items/ItemRuns";
import { ItemSchedule } from "../items/ItemSchedule";
import { labelCrumbs, labelPath } from "../items/label-paths";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { recordsOf, WHILE_RUNNING } from "../items/run-state";
import { SaveBar, submitting } from "../items/SaveBar";
import { announceWarnings, CursorDialog, DeleteTapDialog } from "./tap-dialogs";
import { TapFields } from "./TapFields";
import { TestBadge, TestResult } from "./TestResult";

export function TapPage() {
  const { id = "" } = useParams();
  const query = useRpc(
    TapService.method.getTap,
    { name: resourceName("taps", id) },
    { poll: (tap) => tap?.lastRun !== undefined && isActive(tap.lastRun.state) && WHILE_RUNNING },
  );
  if (query.data) return <LoadedTap key={query.data.id} tap={query.data} />;
  return (
    <Page title={id} icon={Droplet} crumbs={labelCrumbs()}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function LoadedTap({ tap }: { tap: Tap }) {
  const { name, label, enabled, lastTest, lastRun } = tap;
  const navigate = useNavigate();
  const setParams = useSetParams();
  const [dialog, setDialog] = useState<"cursor" | "delete">();
  const close = () => setDialog(undefined);
  const draft = useDraft(TapSchema, tap);

  async function store() {
    const stored = await call(TapService.method.updateTap, {
      tap: draft.value,
      updateMask: draft.updateMask,
    });
    announceWarnings(name, stored.warnings);
    await draft.settle(stored);
  }
  const save = useAction(store, { success: "Saved the tap", inlineError: true });
  const test = useAction(
    async () => {
      if (draft.isChanged) await store();
      await call(TapService.method.testTap, { name });
      await refreshAll();
    },
    { onSuccess: () => setParams({ tab: "test" }, { push: true }) },
  );
  const run = useAction(() => call(RunService.method.startRun, { item: name }));
  const enable = useAction((on: boolean) =>
    on ? call(TapService.method.enableTap, { name }) : call(TapService.method.disableTap, { name }),
  );
  const needsTest = !enabled && !lastTest?.passed;
  const obstacle = needsTest
    ? "It has to pass a test first"
    : draft.isChanged
      ? "Save your changes first"
      : undefined;

  const actions = (
    <>
      <Switch
        label="Enabled"
        title={needsTest ? obstacle : "Whether its schedule starts runs"}
        disabled={needsTest}
        checked={enabled}
        onChange={(on) => enable.mutate(on)}
      />
      <Button icon={FlaskConical} busy={test.isPending} onClick={() => test.mutate()}>
        {draft.isChanged ? "Save and test" : "Test"}
      </Button>
      <Button
        variant="primary"
        icon={Play}
        title={obstacle}
        disabled={obstacle !== undefined}
        busy={run.isPending || (lastRun && isActive(lastRun.state))}
        onClick={() => run.mutate()}
      >
        Run once
      </Button>
      <ItemMenu
        kind="tap"
        name={name}
        own={[{ label: "Set the cursor", icon: RotateCcw, onSelect: () => setDialog("cursor") }]}
        onDelete={() => setDialog("delete")}
      />
    </>
  );
  const definition = (
    <form className="stack" onSubmit={submitting(save)}>
      <TapFields value={draft.value} onChange={draft.edit} />
      {draft.isChanged && (
        <SaveBar note="Unsaved changes" submitLabel="Save" saving={save} onDiscard={draft.discard} />
      )}
    </form>
  );
  const schedule = (
    <>
      {tap.schedule && !enabled && (
        <Notice tone="warning">The tap is disabled, so its schedule starts no runs.</Notice>
      )}
      <ItemSchedule item={name} />
    </>
  );
  return (
    <Page
      title={lastPart(name)}
      icon={Droplet}
      crumbs={labelCrumbs(label)}
      description={tap.description}
      badges={<TestBadge passed={lastTest?.passed} />}
      actions={actions}
    >
      {lastRun && <LastRun run={lastRun} />}
      <Tabs
        label="Tap"
        tabs={[
          { id: "definition", label: "Definition", content: definition },
          { id: "test", label: "Last test", content: <TestResult test={lastTest} /> },
          {
            id: "runs",
            label: "Runs",
            content: <ItemRuns item={name}>Test the tap, and then run it once.</ItemRuns>,
          },
          { id: "schedule", label: "Schedule", content: schedule },
        ]}
      />
      {draft.isChanged && <LeaveGuard />}
      {dialog === "cursor" && <CursorDialog tap={tap} onClose={close} />}
      {dialog === "delete" && (
        <DeleteTapDialog
          name={name}
          onDeleted={() => navigate(labelPath(label), { state: SETTLED })}
          onClose={close}
        />
      )}
    </Page>
  );
}

function LastRun({ run }: { run: Run }) {
  return (
    <div className="row" role="status">
      <span className="muted">Last run</span> <RunStatus state={run.state} />{" "}
      <span className="truncate" title={run.message}>
        {run.state === RunState.SUCCEEDED ? plural(recordsOf(run) ?? 0, "record") : run.message}
      </span>{" "}
      <LinkButton size="small" variant="ghost" to={paths.run(run.name)}>
        <RelativeTime time={run.createTime} />
      </LinkButton>
    </div>
  );
}
