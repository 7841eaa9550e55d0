import { Download, Info, Pencil, Play, CircleStop, Trash2, Waypoints, Workflow } from "lucide-react";
import { useState } from "react";
import { useNavigate, useParams } from "react-router";
import { FlowSchema, FlowService, type Flow } from "@proto/flow_pb";
import { RunService } from "@proto/run_pb";
import { call, download, lastPart, resourceName, useAction, useRpc } from "@/api";
import { assetInPath, paths } from "@/app/paths";
import { Button, isActive, Loaded, Menu, Notice, Page, RunStatus, Tabs, useParam, useSetParams } from "@/ui";
import { FavoriteButton } from "../governance/FavoriteButton";
import { useDraft } from "../items/draft";
import { useFollowedRun } from "../items/follow-run";
import { ItemSchedule } from "../items/ItemSchedule";
import { LabelBadge } from "../items/LabelBadge";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { FlowArtifacts } from "./ArtifactsTable";
import { DeleteFlowDialog, DetailsDialog } from "./flow-dialogs";
import { FlowEditor } from "./FlowEditor";
import { FlowRuns } from "./FlowRuns";
import { FlowStats } from "./FlowStats";
import { flowRunOf } from "./nodes";
import { Snapshot } from "./Snapshot";

const CRUMBS = [{ label: "Flows", to: "/flows" }];

export function FlowPage() {
  const { fullName = "" } = useParams();
  const query = useRpc(
    FlowService.method.getFlow,
    { name: assetInPath("flows", fullName) },
    { poll: 10_000 },
  );
  if (query.data) return <LoadedFlow key={query.data.id} flow={query.data} />;
  return (
    <Page title={fullName} icon={Workflow} crumbs={CRUMBS}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

function LoadedFlow({ flow }: { flow: Flow }) {
  const navigate = useNavigate();
  const setParams = useSetParams();
  const [snapshot] = useParam("snapshot");
  const [dialog, setDialog] = useState<"details" | "delete">();
  const draft = useDraft(FlowSchema, flow);
  const lastNumber = flow.statistics?.lastRunNumber;
  const lastRun = useFollowedRun(lastNumber ? resourceName("runs", String(lastNumber)) : "").latest;
  const isRunning = lastRun && isActive(lastRun.state);

  const save = useAction(
    async () =>
      draft.settle(
        await call(FlowService.method.updateFlow, { flow: draft.value, updateMask: draft.updateMask }),
      ),
    { success: "Saved the flow" },
  );
  const start = useAction(() => call(RunService.method.startRun, { item: flow.name }), {
    onSuccess: () => setParams({ snapshot: undefined, run: undefined }),
  });
  const cancel = useAction((name: string) => call(RunService.method.cancelRun, { name }));
  function run() {
    if (draft.isChanged) save.mutate(undefined, { onSuccess: () => start.mutate() });
    else start.mutate();
  }

  const actions = (
    <>
      {draft.isChanged && (
        <>
          <Button variant="ghost" onClick={draft.discard}>
            Discard
          </Button>
          <Button busy={save.isPending} onClick={() => save.mutate()}>
            Save
          </Button>
        </>
      )}
      <FavoriteButton object={flow.name} />
      {isRunning ? (
        <Button icon={CircleStop} busy={cancel.isPending} onClick={() => cancel.mutate(lastRun.name)}>
          Cancel run
        </Button>
      ) : (
        <Button variant="primary" icon={Play} busy={start.isPending} onClick={run}>
          {draft.isChanged ? "Save and run" : "Run"}
        </Button>
      )}
      <Menu
        label="More actions"
        items={[
          {
            label: "Edit details",
            icon: Pencil,
            disabled: draft.isChanged,
            onSelect: () => setDialog("details"),
          },
          {
            label: "Owner, tags and history",
            icon: Info,
            onSelect: () => void navigate(paths.asset(flow.name)),
          },
          { label: "Lineage", icon: Waypoints, onSelect: () => void navigate(paths.lineage(flow.name)) },
          {
            label: "Download YAML",
            icon: Download,
            onSelect: () => download(`${lastPart(flow.name)}.yaml`, [flow.yaml]),
          },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            separated: true,
            onSelect: () => setDialog("delete"),
          },
        ]}
      />
    </>
  );

  const closeSnapshot = () => setParams({ snapshot: undefined }, { push: true });
  const editor = snapshot ? (
    <Snapshot
      flow={flow}
      runId={snapshot}
      onEdit={(yaml) => {
        draft.edit({ yaml });
        closeSnapshot();
      }}
      onClose={closeSnapshot}
    />
  ) : (
    <FlowEditor
      yaml={draft.value.yaml}
      onChange={(yaml) => draft.edit({ yaml })}
      onRun={run}
      run={flowRunOf(lastRun)}
    />
  );

  return (
    <Page
      title={flow.fullName}
      icon={Workflow}
      crumbs={CRUMBS}
      description={flow.description}
      badges={
        <>
          {lastRun && <RunStatus state={lastRun.state} />}
          <LabelBadge label={flow.label} />
        </>
      }
      actions={actions}
      fill
    >
      {flow.sourceMissing && (
        <Notice tone="warning" title="This flow's file was last reported missing">
          It came from <code>{flow.sourcePath}</code>. The flow and its runs remain, and it still runs as it
          was saved.
        </Notice>
      )}
      <FlowStats flow={flow} />
      <Tabs
        label="Flow"
        fill
        tabs={[
          { id: "editor", label: "Editor", content: editor },
          { id: "runs", label: "Runs", content: <FlowRuns flow={flow} /> },
          { id: "schedule", label: "Schedule", content: <ItemSchedule item={flow.name} /> },
          { id: "artifacts", label: "Artifacts", content: <FlowArtifacts flow={flow.name} /> },
        ]}
      />
      {draft.isChanged && <LeaveGuard />}
      {dialog === "details" && <DetailsDialog flow={flow} onClose={() => setDialog(undefined)} />}
      {dialog === "delete" && (
        <DeleteFlowDialog
          name={flow.name}
          onDeleted={() => navigate("/flows", { state: SETTLED })}
          onClose={() => setDialog(undefined)}
        />
      )}
    </Page>
  );
}
