import { Route, Table2, Upload } from "lucide-react";
import { useState } from "react";
import { useNavigate, useParams } from "react-router";
import { PipelineSchema, PipelineService, type LastLanding, type Pipeline } from "@proto/pipeline_pb";
import { RunState } from "@proto/run_pb";
import { call, joinFullName, lastPart, resourceName, useAction, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  formatCount,
  isActive,
  LinkButton,
  Loaded,
  Notice,
  Page,
  RelativeTime,
  RunStatus,
  Stat,
  Stats,
  Tabs,
} from "@/ui";
import { useDraft } from "../items/draft";
import { labelCrumbs, labelPath } from "../items/label-paths";
import { LeaveGuard, SETTLED } from "../items/LeaveGuard";
import { managedName } from "@/api/managed-names";
import { LabelField } from "../items/name-fields";
import { runStateOf, WHILE_RUNNING } from "../items/run-state";
import { SaveBar, submitting } from "../items/SaveBar";
import { ItemMenu } from "../items/ItemMenu";
import { ItemRuns } from "../items/ItemRuns";
import { DeletePipelineDialog, LoadDialog } from "./pipeline-dialogs";
import { PipelineFields } from "./PipelineFields";
import { RejectedRows } from "./RejectedRows";

export function PipelinePage() {
  const { id = "" } = useParams();
  const query = useRpc(
    PipelineService.method.getPipeline,
    { name: resourceName("pipelines", id) },
    { poll: (pipeline) => isActive(runStateOf(pipeline?.lastRun?.state)) && WHILE_RUNNING },
  );
  if (query.data) return <LoadedPipeline key={query.data.id} pipeline={query.data} />;
  return (
    <Page title={id} icon={Route} crumbs={labelCrumbs()}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

/** The managed table that it lands in, if it lands in one. */
function tableOf({ name, destination }: Pipeline): string | undefined {
  const kind = destination?.kind;
  if (kind?.case && kind.case !== "delta") return undefined;
  return managedName("tables", kind?.value?.table || joinFullName([lastPart(name)]));
}

function LoadedPipeline({ pipeline }: { pipeline: Pipeline }) {
  const { name, label, lastRun } = pipeline;
  const navigate = useNavigate();
  const [dialog, setDialog] = useState<"load" | "delete">();
  const close = () => setDialog(undefined);
  const draft = useDraft(PipelineSchema, pipeline);
  async function store() {
    const request = { pipeline: draft.value, updateMask: draft.updateMask };
    await draft.settle(await call(PipelineService.method.updatePipeline, request));
  }
  const save = useAction(store, { success: "Saved the pipeline", inlineError: true });
  const table = tableOf(pipeline);

  const actions = (
    <>
      {table && lastRun && (
        <LinkButton icon={Table2} to={paths.asset(table)}>
          Open table
        </LinkButton>
      )}
      <Button variant="primary" icon={Upload} onClick={() => setDialog("load")}>
        Load a file
      </Button>
      <ItemMenu kind="pipeline" name={name} onDelete={() => setDialog("delete")} />
    </>
  );
  const definition = (
    <form onSubmit={submitting(save)}>
      <PipelineFields id={lastPart(name)} value={draft.value} onChange={draft.edit}>
        <LabelField value={draft.value.label} onChange={(label) => draft.edit({ label })} />
      </PipelineFields>
      {draft.isChanged && (
        <SaveBar note="Unsaved changes" submitLabel="Save" saving={save} onDiscard={draft.discard} />
      )}
    </form>
  );
  return (
    <Page
      title={lastPart(name)}
      icon={Route}
      crumbs={labelCrumbs(label)}
      description={pipeline.description}
      badges={<RunStatus state={runStateOf(lastRun?.state)} />}
      actions={actions}
    >
      {lastRun && <LastRun {...lastRun} />}
      <Tabs
        label="Pipeline"
        tabs={[
          { id: "definition", label: "Definition", content: definition },
          {
            id: "rejected",
            label: "Rejected rows",
            count: lastRun?.result?.rowsRejected || undefined,
            content: <RejectedRows pipeline={pipeline} />,
          },
          {
            id: "runs",
            label: "Runs",
            content: (
              <ItemRuns item={name}>
                Each file that is loaded is a run. Those of a tap are on its own page.
              </ItemRuns>
            ),
          },
        ]}
      />
      {draft.isChanged && <LeaveGuard />}
      {dialog === "load" && <LoadDialog pipeline={pipeline} onClose={close} />}
      {dialog === "delete" && (
        <DeletePipelineDialog
          name={name}
          onDeleted={() => navigate(labelPath(label), { state: SETTLED })}
          onClose={close}
        />
      )}
    </Page>
  );
}

function LastRun({ run, state, message, time, result }: LastLanding) {
  const count = (rows: bigint | undefined) => (rows === undefined ? "—" : formatCount(rows));
  return (
    <>
      <Stats>
        <Stat label="Last run" value={<RelativeTime time={time} />} to={run && paths.run(run)} />
        <Stat label="Read" value={count(result?.rowsRead)} />
        <Stat label="Rejected" value={count(result?.rowsRejected)} />
        <Stat label="Landed" value={count(result?.rowsLanded)} />
      </Stats>
      {message && runStateOf(state) === RunState.FAILED && (
        <Notice tone="danger" title="The last run failed">
          {message}
        </Notice>
      )}
      {result?.warnings.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
      {result?.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
    </>
  );
}
