import { Play, Plus, Radar } from "lucide-react";
import { Link } from "react-router";
import { IngestionService, type Ingestion } from "@proto/ingestion_pb";
import { RunService } from "@proto/run_pb";
import { lastPart, parent, useAll, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  DataTable,
  describeSchedule,
  EmptyState,
  isActive,
  LinkButton,
  Page,
  RelativeTime,
  ResourceLink,
  RunStatus,
  type TableColumn,
} from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { WHILE_RUNNING } from "../items/run-state";
import { useStartRun } from "../runs/actions";
import { sourceTitle } from "./sources";

const sourcesOf = ({ sources }: Ingestion) => sources.map(sourceTitle).join(", ");

function cadenceOf({ schedule }: Ingestion) {
  if (!schedule) return <span className="muted">By hand</span>;
  return schedule.paused ? "Paused" : describeSchedule(schedule);
}

const COLUMNS: TableColumn<Ingestion>[] = [
  { header: "Name", cell: ({ name }) => <ResourceLink name={name} /> },
  { header: "Sources", cell: sourcesOf },
  { header: "Schedule", cell: cadenceOf },
  { header: "Last run", width: 240, cell: ({ name }) => <LastRun item={name} /> },
  {
    header: "Actions",
    hideHeader: true,
    width: 96,
    align: "end",
    cell: ({ name }) => <RunButton item={name} />,
  },
];

export function IngestionsPage() {
  const list = useAll(IngestionService.method.listIngestions, { parent }, (page) => page.ingestions);
  const filter = useNameFilter(
    "Filter ingestions",
    list.items,
    (it) => `${lastPart(it.name)} ${sourcesOf(it)}`,
  );
  const add = (
    <LinkButton variant="primary" icon={Plus} to="/ingestions/-/new">
      New ingestion
    </LinkButton>
  );
  return (
    <Page
      fill
      title="Ingestions"
      description="What to discover. Their runs fill the index behind search, lineage and history."
      actions={
        <>
          {filter.field}
          {add}
        </>
      }
    >
      <DataTable
        fill
        label="Ingestions"
        list={list}
        rows={filter.rows}
        rowKey={({ id }) => id}
        columns={COLUMNS}
        empty={
          filter.noMatch || (
            <EmptyState icon={Radar} title="No ingestions yet" action={add}>
              Choose a source, preview what would be kept, and say how often to look.
            </EmptyState>
          )
        }
      />
    </Page>
  );
}

function LastRun({ item }: { item: string }) {
  const { data, error } = useRpc(
    RunService.method.listRuns,
    { parent: item, pageSize: 1 },
    { poll: (page) => (page?.runs.some(({ state }) => isActive(state)) ? WHILE_RUNNING : 30_000) },
  );
  const run = data?.runs[0];
  if (!run) return <span className="muted">{error ? "Unknown" : data && "Never run"}</span>;
  return (
    <Link className="row muted" to={paths.run(run.name)}>
      <RunStatus state={run.state} /> <RelativeTime time={run.createTime} />
    </Link>
  );
}

function RunButton({ item }: { item: string }) {
  const start = useStartRun();
  return (
    <Button
      size="small"
      icon={Play}
      aria-label={`Run ${lastPart(item)}`}
      busy={start.isPending}
      onClick={() => start.mutate({ item })}
    >
      Run
    </Button>
  );
}
