import type { MessageInitShape } from "@bufbuild/protobuf";
import { SchedulePreset, type Schedule, type ScheduleSchema } from "@proto/schedule_pb";
import { managedName } from "@/api/managed-names";
import { fullNameOf } from "@/api/names";
import { formatDuration } from "./format";

export const PRESETS = {
  hourly: { preset: SchedulePreset.HOURLY, label: "Every hour" },
  daily: { preset: SchedulePreset.DAILY, label: "Every day at midnight" },
  weekdays: { preset: SchedulePreset.WEEKDAYS, label: "Weekdays at midnight" },
  weekly: { preset: SchedulePreset.WEEKLY, label: "Sundays at midnight" },
};
export const UNITS = [
  { value: 86_400, label: "Days" },
  { value: 3600, label: "Hours" },
  { value: 60, label: "Minutes" },
  { value: 1, label: "Seconds" },
];

type Kind = "none" | keyof typeof PRESETS | "interval" | "cron" | "onUpdate" | "onAll";

/** A schedule as it is being typed. */
export interface ScheduleDraft {
  kind: Kind;
  count: string;
  unitSeconds: number;
  cron: string;
  tables: string;
  timeZone: string;
}

function presetOf(value: SchedulePreset) {
  return Object.entries(PRESETS).find(([, { preset }]) => preset === value);
}

export function draftOf(schedule?: Schedule): ScheduleDraft {
  const blank: ScheduleDraft = {
    kind: "none",
    count: "15",
    unitSeconds: 60,
    cron: "",
    tables: "",
    timeZone: schedule?.timeZone || "UTC",
  };
  const cadence = schedule?.cadence ?? { case: undefined };
  switch (cadence.case) {
    case undefined:
      return blank;
    case "preset":
      return { ...blank, kind: (presetOf(cadence.value)?.[0] ?? "none") as Kind };
    case "cron":
      return { ...blank, kind: "cron", cron: cadence.value };
    case "interval": {
      const seconds = Number(cadence.value.seconds);
      const unitSeconds = UNITS.find(({ value }) => seconds % value === 0)?.value ?? 1;
      return { ...blank, kind: "interval", count: String(seconds / unitSeconds), unitSeconds };
    }
    default:
      return { ...blank, kind: cadence.case, tables: cadence.value.tables.map(fullNameOf).join(", ") };
  }
}

type ScheduleFields = Pick<
  Exclude<MessageInitShape<typeof ScheduleSchema>, Schedule>,
  "cadence" | "timeZone"
>;

/** The fields of the schedule to send, or nothing if the draft is for none. */
export function scheduleOf({
  kind,
  count,
  unitSeconds,
  cron,
  tables,
  timeZone,
}: ScheduleDraft): ScheduleFields | undefined {
  switch (kind) {
    case "none":
      return undefined;
    case "interval":
      return {
        cadence: { case: kind, value: { seconds: BigInt(Math.round((Number(count) || 0) * unitSeconds)) } },
      };
    case "cron":
      return { cadence: { case: kind, value: cron }, timeZone };
    case "onUpdate":
    case "onAll":
      return {
        cadence: {
          case: kind,
          value: {
            tables: tables
              .split(",")
              .filter((it) => it.trim())
              .map((typed) => managedName("tables", typed)),
          },
        },
      };
    default:
      return { cadence: { case: "preset", value: PRESETS[kind].preset }, timeZone };
  }
}

export function describeSchedule({ cadence, timeZone }: Schedule): string {
  const zone = timeZone || "UTC";
  switch (cadence.case) {
    case "preset":
      return `${presetOf(cadence.value)?.[1].label} (${zone})`;
    case "cron":
      return `${cadence.value} (${zone})`;
    case "interval":
      return `Every ${formatDuration(cadence.value)}`;
    case "onUpdate":
      return `When ${cadence.value.tables.map(fullNameOf).join(" or ")} is updated`;
    case "onAll":
      return `Once ${cadence.value.tables.map(fullNameOf).join(" and ")} are updated`;
    default:
      return "Never";
  }
}
