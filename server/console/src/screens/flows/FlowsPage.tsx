import { Plus, Upload, Workflow } from "lucide-react";
import { useState } from "react";
import { ArtifactService } from "@proto/artifact_pb";
import { FlowService, type Flow } from "@proto/flow_pb";
import { parent, useAll, usePaged } from "@/api";
import {
  Badge,
  Button,
  DataTable,
  EmptyState,
  formatCount,
  Page,
  RelativeTime,
  ResourceLink,
  RunStatus,
  Tabs,
  type TableColumn,
} from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { runStateOf } from "../items/run-state";
import { ArtifactsTable } from "./ArtifactsTable";
import { successRate } from "./FlowStats";
import { ImportFlowDialog, NewFlowDialog } from "./RegisterDialogs";

const COLUMNS: TableColumn<Flow>[] = [
  {
    header: "Flow",
    cell: ({ name, sourceMissing }) => (
      <span className="row">
        <ResourceLink name={name} />
        {sourceMissing && <Badge tone="warning">File missing</Badge>}
      </span>
    ),
  },
  { header: "Description", cell: ({ description }) => <span className="muted">{description}</span> },
  {
    header: "Last run",
    width: 240,
    cell: ({ statistics }) => (
      <span className="row">
        <RunStatus state={runStateOf(statistics?.lastRunState)} />
        <span className="muted">
          <RelativeTime time={statistics?.lastRunTime} fallback="" />
        </span>
      </span>
    ),
  },
  { header: "Runs", width: 70, align: "end", cell: ({ statistics }) => formatCount(statistics?.total ?? 0) },
  { header: "Success", width: 85, align: "end", cell: ({ statistics }) => successRate(statistics) },
  { header: "Artifacts", width: 85, align: "end", cell: ({ artifactCount }) => formatCount(artifactCount) },
];

export function FlowsPage() {
  const [dialog, setDialog] = useState<"import" | "new">();
  const close = () => setDialog(undefined);
  return (
    <Page
      title="Flows"
      fill
      description="Graphs of SQL and Python that read and write tables."
      actions={
        <>
          <Button icon={Upload} onClick={() => setDialog("import")}>
            Import
          </Button>
          <Button variant="primary" icon={Plus} onClick={() => setDialog("new")}>
            New flow
          </Button>
        </>
      }
    >
      <Tabs
        label="Flows and artifacts"
        fill
        tabs={[
          { id: "flows", label: "Flows", content: <Flows /> },
          { id: "artifacts", label: "Artifacts", content: <Artifacts /> },
        ]}
      />
      {dialog === "import" && <ImportFlowDialog onClose={close} />}
      {dialog === "new" && <NewFlowDialog onClose={close} />}
    </Page>
  );
}

function Flows() {
  const list = useAll(FlowService.method.listFlows, { parent }, (page) => page.flows, { poll: 10_000 });
  const filter = useNameFilter("Filter flows", list.items, (flow) => `${flow.fullName} ${flow.description}`);
  return (
    <>
      {filter.field}
      <DataTable
        label="Flows"
        fill
        list={list}
        rows={filter.rows}
        columns={COLUMNS}
        rowKey={({ name }) => name}
        empty={
          filter.noMatch || (
            <EmptyState icon={Workflow} title="No flows yet">
              Import a YAML file, start a new flow, or save a query as one.
            </EmptyState>
          )
        }
      />
    </>
  );
}

function Artifacts() {
  const list = usePaged(ArtifactService.method.listArtifacts, { parent }, (page) => page.artifacts);
  return <ArtifactsTable list={list} />;
}
