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
  LinkButton,
  Notice,
  ResourceLink,
  Section,
  Stat,
  Stats,
} from "@/ui";
import { NodeResults } from "../flows/NodeResults";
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

function Nodes({ flow: { nodes }, snapshot }: { flow: FlowRun; snapshot: string }) {
  const open = (
    <LinkButton size="small" icon={FileClock} to={snapshot}>
      Open snapshot
    </LinkButton>
  );
  return <NodeResults nodes={nodes} actions={open} />;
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
      {log && (
        <Section title="Log">
          <CodeBlock label="Log">{log}</CodeBlock>
        </Section>
      )}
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
