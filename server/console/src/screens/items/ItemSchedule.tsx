import { CalendarClock, Pause, Pencil, Play } from "lucide-react";
import { ScheduleService, type Schedule } from "@proto/schedule_pb";
import { call, Code, fullNameOf, hasCode, useAction, useRpc } from "@/api";
import {
  Badge,
  Button,
  Card,
  describeSchedule,
  EmptyState,
  Facts,
  formatTime,
  Loaded,
  RelativeTime,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { ScheduleDialog } from "../schedules/ScheduleDialog";

const { getSchedule, pauseSchedule, resumeSchedule } = ScheduleService.method;

/** The schedule of a flow or a tap, and the ways to change it. */
export function ItemSchedule({ item }: { item: string }) {
  const name = `${item}/schedule`;
  const query = useRpc(getSchedule, { name });
  const dialog = useDialog();
  const edit = (saved?: Schedule) =>
    dialog.show(<ScheduleDialog item={item} saved={saved} onClose={dialog.close} />);
  const toggle = useAction(({ paused }: Schedule) =>
    paused ? call(resumeSchedule, { name }) : call(pauseSchedule, { name }),
  );

  const actions = (schedule: Schedule) => (
    <>
      <Button
        size="small"
        icon={schedule.paused ? Play : Pause}
        busy={toggle.isPending}
        onClick={() => toggle.mutate(schedule)}
      >
        {schedule.paused ? "Resume" : "Pause"}
      </Button>
      <Button size="small" icon={Pencil} onClick={() => edit(schedule)}>
        Change
      </Button>
    </>
  );
  return (
    <>
      {hasCode(query.error, Code.NotFound) ? (
        <Card flush>
          <EmptyState
            icon={CalendarClock}
            title="No schedule"
            action={<Button onClick={() => edit()}>Add a schedule</Button>}
          >
            It can run by the clock, or whenever tables are updated.
          </EmptyState>
        </Card>
      ) : (
        <Loaded query={query}>
          {(schedule) => (
            <Card title={describeSchedule(schedule)} actions={actions(schedule)}>
              <Facts
                entries={[
                  ["State", schedule.paused ? <Badge>Paused</Badge> : <Badge tone="success">Active</Badge>],
                  ["Last due", <RelativeTime time={schedule.lastSlotTime} fallback="Not yet" />],
                  ["Next times", schedule.nextTimes.length > 0 && <NextTimes schedule={schedule} />],
                  ["Updated so far", schedule.updatedTables.map(fullNameOf).join(", ")],
                  ["Deleted tables", schedule.deletedTables.map(fullNameOf).join(", ")],
                ]}
              />
            </Card>
          )}
        </Loaded>
      )}
      {dialog.shown}
    </>
  );
}

export function NextTimes({ schedule }: { schedule: Schedule }) {
  return (
    <ul className="plain numeric" aria-label="Next times">
      {schedule.nextTimes.map((time) => (
        <li key={time.seconds}>{formatTime(time)}</li>
      ))}
    </ul>
  );
}
