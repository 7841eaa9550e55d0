import { FileClock } from "lucide-react";
import type { FlowRun } from "@proto/flow_pb";
import type { OnboardingRun } from "@proto/onboarding_run_pb";
import type { PipelineRun } from "@proto/pipeline_pb";
import type { Run, TapRun } from "@proto/run_pb";
import { lastPart, resourceName } from "@/api";
import { paths, withQuery } from "@/app/paths";
import {
  Card,
  CodeBlock,
  DataTable,
  EmptyState,
  Facts,
  formatCount,
  formatDuration,
  LinkButton,
  Notice,
  ResourceLink,
  Section,
  Stat,
  Stats,
} from "@/ui";
import { nodeKind, NodeStatus } from "../flows/nodes";
import { EnablingSteps } from "../labels/EnablingSteps";
import { BuildBadge } from "../onboard/BuildBadge";

/** What is particular to a run of anything but an ingestion. */
export function ItemRun({ run: { name, item, detail, warnings } }: { run: Run }) {
  const snapshot = () => withQuery(paths.flow(item), { snapshot: lastPart(name) });
  return (
    <>
      <Notices tone="warning" texts={warnings} />
      {detail.case === "flow" && <Nodes flow={detail.value} snapshot={snapshot()} />}
      {detail.case === "tap" && <Fetch tap={detail.value} />}
      {detail.case === "pipeline" && <Landing landing={detail.value} />}
      {detail.case === "enabling" && <EnablingSteps steps={detail.value.steps} />}
      {detail.case === "onboarding" && <Builds onboarding={detail.value} />}
    </>
  );
}

function Notices({ tone, texts }: { tone: "info" | "warning"; texts: string[] }) {
  return texts.map((text, place) => (
    <Notice key={place} tone={tone}>
      {text}
    </Notice>
  ));
}

function Log({ title, text }: { title: string; text: string }) {
  if (!text) return null;
  return (
    <Section title={title}>
      <CodeBlock label={title}>{text}</CodeBlock>
    </Section>
  );
}

function Nodes({ flow: { nodes }, snapshot }: { flow: FlowRun; snapshot: string }) {
  const open = (
    <LinkButton size="small" icon={FileClock} to={snapshot}>
      Open snapshot
    </LinkButton>
  );
  return (
    <>
      <Section title="Nodes" actions={open}>
        <DataTable
          label="Nodes"
          rows={nodes}
          rowKey={({ id }) => id}
          columns={[
            { header: "Node", width: "20%", cell: ({ id }) => id },
            { header: "Kind", width: 110, cell: ({ kind }) => nodeKind(kind).label },
            { header: "State", width: 125, cell: ({ state }) => <NodeStatus state={state} /> },
            {
              header: "Result",
              wrap: true,
              cell: ({ error, tableVersion }) =>
                error || (tableVersion !== undefined && `Wrote version ${tableVersion}`),
            },
            {
              header: "Rows",
              width: 100,
              align: "end",
              cell: ({ rowCount }) => (rowCount === undefined ? "—" : formatCount(rowCount)),
            },
            {
              header: "Duration",
              width: 100,
              align: "end",
              cell: ({ duration }) => formatDuration(duration),
            },
          ]}
          empty={<EmptyState title="No node has started" />}
        />
      </Section>
      {nodes.map(({ id, log }) => (
        <Log key={id} title={`Log of ${id}`} text={log} />
      ))}
    </>
  );
}

function Fetch({ tap: { recordCount, pipeline, cursorMoved, parameters, landing, log } }: { tap: TapRun }) {
  const given = Object.entries(parameters).map((pair) => pair.join("="));
  return (
    <>
      {landing && <Landing landing={landing} />}
      <Card>
        <Facts
          entries={[
            ["Records fetched", formatCount(recordCount)],
            ["Pipeline", pipeline && <ResourceLink name={resourceName("pipelines", pipeline)} />],
            ["Cursor", cursorMoved ? "Moved" : "Unchanged"],
            ["Parameters", given.length > 0 && <code className="prose">{given.join("\n")}</code>],
          ]}
        />
      </Card>
      <Log title="Log" text={log} />
    </>
  );
}

function Landing({ landing }: { landing: PipelineRun }) {
  return (
    <>
      <Stats>
        <Stat label="Rows read" value={formatCount(landing.rowsRead)} />
        <Stat label="Rejected" value={formatCount(landing.rowsRejected)} />
        <Stat label="Landed" value={formatCount(landing.rowsLanded)} />
      </Stats>
      <Notices tone="warning" texts={landing.warnings} />
      <Notices tone="info" texts={landing.notes} />
    </>
  );
}

function Builds({ onboarding: { taps } }: { onboarding: OnboardingRun }) {
  return (
    <DataTable
      label="Taps"
      rows={taps}
      rowKey={({ dataset }) => dataset}
      columns={[
        { header: "Tap", width: "25%", cell: ({ tap }) => tap },
        { header: "State", width: 125, cell: ({ status }) => <BuildBadge status={status} /> },
        { header: "Note", wrap: true, cell: ({ message }) => message },
        { header: "Repairs", width: 85, align: "end", cell: ({ repairs }) => repairs },
        { header: "Records", width: 85, align: "end", cell: ({ recordCount }) => formatCount(recordCount) },
      ]}
      empty={<EmptyState title="No tap has been started" />}
    />
  );
}
