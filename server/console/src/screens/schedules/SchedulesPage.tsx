import { CalendarClock, Pause, Pencil, Play, Trash2 } from "lucide-react";
import { ScheduleService, type Schedule } from "@proto/schedule_pb";
import { call, fullNameOf, parent, useAction, useAll } from "@/api";
import {
  Badge,
  ConfirmDialog,
  DataTable,
  describeSchedule,
  EmptyState,
  kindOf,
  LinkButton,
  Menu,
  Page,
  RelativeTime,
  ResourceLink,
  Switch,
} from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { useDialog } from "@/ui/use-dialog";
import { useStartRun } from "../runs/actions";
import { ScheduleDialog } from "./ScheduleDialog";

const { listSchedules, pauseSchedule, resumeSchedule, deleteSchedule } = ScheduleService.method;

const itemOf = ({ name }: Schedule) => name.slice(0, -"/schedule".length);

export function SchedulesPage() {
  const list = useAll(listSchedules, { parent }, (page) => page.schedules, { poll: 15_000 });
  const filter = useNameFilter("Filter schedules", list.items, (schedule) => fullNameOf(itemOf(schedule)));
  const dialog = useDialog();
  const start = useStartRun();
  const toggle = useAction(({ name, paused }: Schedule) =>
    paused ? call(resumeSchedule, { name }) : call(pauseSchedule, { name }),
  );

  function actions(schedule: Schedule) {
    const { name, etag } = schedule;
    const item = itemOf(schedule);
    const edit = <ScheduleDialog item={item} saved={schedule} onClose={dialog.close} />;
    const remove = (
      <ConfirmDialog
        title={`Delete the schedule of ${fullNameOf(item)}?`}
        description="Its runs stay, and it can still be started by hand."
        submitLabel="Delete schedule"
        onSubmit={() => call(deleteSchedule, { name, etag })}
        onClose={dialog.close}
      />
    );
    return (
      <Menu
        label={`Actions for ${fullNameOf(item)}`}
        items={[
          { label: "Run now", icon: Play, onSelect: () => start.mutate({ item }) },
          { label: "Edit", icon: Pencil, onSelect: () => dialog.show(edit) },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            separated: true,
            onSelect: () => dialog.show(remove),
          },
        ]}
      />
    );
  }

  return (
    <Page
      fill
      title="Schedules"
      description="What starts runs by itself: the clock, or an update of a table."
      actions={filter.field}
    >
      <DataTable
        fill
        label="Schedules"
        list={list}
        rows={filter.rows}
        rowKey={({ name }) => name}
        columns={[
          {
            header: "On",
            width: 60,
            cell: (schedule) => (
              <Switch
                label={`Run ${fullNameOf(itemOf(schedule))} on its schedule`}
                hideLabel
                checked={!schedule.paused}
                onChange={() => toggle.mutate(schedule)}
              />
            ),
          },
          { header: "Item", width: "25%", cell: (schedule) => <ResourceLink name={itemOf(schedule)} /> },
          { header: "Kind", width: 95, cell: (schedule) => kindOf(itemOf(schedule)).label },
          { header: "When", wrap: true, cell: (schedule) => <Cadence schedule={schedule} /> },
          { header: "Next", width: 150, cell: (schedule) => <NextSlot schedule={schedule} /> },
          { header: "Last", width: 130, cell: ({ lastSlotTime }) => <RelativeTime time={lastSlotTime} /> },
          { header: "Actions", hideHeader: true, width: 52, cell: actions },
        ]}
        empty={
          filter.noMatch || (
            <EmptyState
              icon={CalendarClock}
              title="Nothing is scheduled"
              action={<LinkButton to="/ingestions">See ingestions</LinkButton>}
            >
              Give an ingestion, a flow or a tap a schedule on its own page.
            </EmptyState>
          )
        }
      />
      {dialog.shown}
    </Page>
  );
}

function Cadence({ schedule }: { schedule: Schedule }) {
  const { updatedTables, deletedTables } = schedule;
  return (
    <div className="row wrap">
      {describeSchedule(schedule)}
      {updatedTables.length > 0 && <Badge>Updated: {updatedTables.map(fullNameOf).join(", ")}</Badge>}
      {deletedTables.length > 0 && (
        <Badge tone="warning">Deleted: {deletedTables.map(fullNameOf).join(", ")}</Badge>
      )}
    </div>
  );
}

function NextSlot({ schedule: { paused, nextTimes, cadence } }: { schedule: Schedule }) {
  if (paused) return <Badge icon={Pause}>Paused</Badge>;
  const watchesTables = cadence.case === "onUpdate" || cadence.case === "onAll";
  return <RelativeTime time={nextTimes[0]} fallback={watchesTables ? "After an update" : "—"} />;
}
