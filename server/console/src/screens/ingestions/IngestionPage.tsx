import { CalendarClock, CirclePlay, Pencil, Play, Radar, RefreshCw, Trash2 } from "lucide-react";
import { useNavigate, useParams } from "react-router";
import { IngestionService, type Ingestion } from "@proto/ingestion_pb";
import { RunService } from "@proto/run_pb";
import { call, lastPart, resourceName, usePaged, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  Button,
  ConfirmDialog,
  describeSchedule,
  EmptyState,
  LinkButton,
  Loaded,
  Menu,
  Page,
  RelativeTime,
  Tabs,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { useStartRun } from "../runs/actions";
import { RunsTable } from "../runs/RunsTable";
import { ScheduleDialog } from "../schedules/ScheduleDialog";
import { SourceCards } from "./SourceCards";

export function IngestionPage() {
  const { id = "" } = useParams();
  const query = useRpc(IngestionService.method.getIngestion, { name: resourceName("ingestions", id) });
  const ingestion = query.data;
  return (
    <Page
      fill
      title={id}
      icon={Radar}
      crumbs={[{ label: "Ingestions", to: "/ingestions" }]}
      badges={ingestion?.label && <Badge title="Label">{ingestion.label}</Badge>}
      description={ingestion?.comment}
      actions={ingestion && <Actions ingestion={ingestion} />}
    >
      <Loaded query={query}>
        {(ingestion) => (
          <>
            <ScheduleLine ingestion={ingestion} />
            <Tabs
              fill
              label="Ingestion"
              tabs={[
                { id: "runs", label: "Runs", content: <Runs item={ingestion.name} /> },
                {
                  id: "sources",
                  label: "Sources",
                  count: ingestion.sources.length,
                  content: <SourceCards sources={ingestion.sources} />,
                },
              ]}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ ingestion: { name, etag } }: { ingestion: Ingestion }) {
  const navigate = useNavigate();
  const dialog = useDialog();
  const start = useStartRun();
  const remove = (
    <ConfirmDialog
      title={`Delete ${lastPart(name)}?`}
      description="Its runs are deleted too. Its catalogs stay registered, and assets that no other ingestion covers leave the index."
      submitLabel="Delete ingestion"
      onSubmit={async () => {
        await call(IngestionService.method.deleteIngestion, { name, etag });
        await navigate("/ingestions");
      }}
      onClose={dialog.close}
    />
  );
  return (
    <>
      <LinkButton icon={Pencil} to={`${paths.ingestion(name)}/edit`}>
        Edit
      </LinkButton>
      <Button
        variant="primary"
        icon={Play}
        busy={start.isPending}
        onClick={() => start.mutate({ item: name })}
      >
        Run now
      </Button>
      <Menu
        label="More actions"
        items={[
          {
            label: "Run, reading every asset again",
            icon: RefreshCw,
            onSelect: () => start.mutate({ item: name, full: true }),
          },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            separated: true,
            onSelect: () => dialog.show(remove),
          },
        ]}
      />
      {dialog.shown}
    </>
  );
}

function ScheduleLine({ ingestion: { name, schedule } }: { ingestion: Ingestion }) {
  const dialog = useDialog();
  const next = schedule?.nextTimes[0];
  return (
    <div className="row wrap">
      <CalendarClock className="muted" />
      {schedule ? describeSchedule(schedule) : "Runs only when started by hand"}
      {schedule?.paused && <Badge>Paused</Badge>}
      {next && (
        <span className="muted">
          Next <RelativeTime time={next} />
        </span>
      )}
      <Button
        size="small"
        onClick={() => dialog.show(<ScheduleDialog item={name} saved={schedule} onClose={dialog.close} />)}
      >
        {schedule ? "Change schedule" : "Set a schedule"}
      </Button>
      {dialog.shown}
    </div>
  );
}

function Runs({ item }: { item: string }) {
  const list = usePaged(RunService.method.listRuns, { parent: item }, (page) => page.runs, { poll: 4000 });
  const empty = (
    <EmptyState icon={CirclePlay} title="It has not run yet">
      Its first run registers its catalogs and indexes what they hold.
    </EmptyState>
  );
  return <RunsTable list={list} empty={empty} />;
}
