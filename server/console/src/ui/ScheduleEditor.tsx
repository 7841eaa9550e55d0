import { SelectField, TextField, type Option } from "./fields";
import { PRESETS, UNITS, type ScheduleDraft } from "./schedule-draft";

export const TIME_ZONES = ["UTC", ...Intl.supportedValuesOf("timeZone").filter((zone) => zone !== "UTC")];

type Kind = ScheduleDraft["kind"];

const KINDS: Option<Kind>[] = [
  { value: "none", label: "Only when started by hand" },
  ...Object.entries(PRESETS).map(([key, { label }]) => ({ value: key as Kind, label })),
  { value: "interval", label: "At an interval" },
  { value: "cron", label: "By a cron expression" },
  { value: "onUpdate", label: "When any of some tables is updated" },
  { value: "onAll", label: "Once all of some tables are updated" },
];

export function ScheduleEditor({
  value,
  onChange,
}: {
  value: ScheduleDraft;
  onChange: (draft: ScheduleDraft) => void;
}) {
  const { kind } = value;
  const set = (change: Partial<ScheduleDraft>) => onChange({ ...value, ...change });
  return (
    <div className="stack">
      <SelectField label="Runs" value={kind} options={KINDS} onChange={(kind) => set({ kind })} />
      {kind === "interval" && (
        <div className="columns">
          <TextField
            label="Every"
            type="number"
            min={1}
            required
            value={value.count}
            onChange={(count) => set({ count })}
          />
          <SelectField
            label="Unit"
            value={value.unitSeconds}
            options={UNITS}
            onChange={(unitSeconds) => set({ unitSeconds })}
          />
        </div>
      )}
      {kind === "cron" && (
        <TextField
          label="Cron expression"
          mono
          required
          placeholder="30 2 * * *"
          hint="Minute, hour, day, month and weekday. Six or seven fields are read as Quartz."
          value={value.cron}
          onChange={(cron) => set({ cron })}
        />
      )}
      {(kind === "onUpdate" || kind === "onAll") && (
        <TextField
          label="Tables"
          required
          hint="Managed tables, separated by commas."
          value={value.tables}
          onChange={(tables) => set({ tables })}
        />
      )}
      {(kind === "cron" || kind in PRESETS) && (
        <TextField
          label="Time zone"
          suggestions={TIME_ZONES}
          value={value.timeZone}
          onChange={(timeZone) => set({ timeZone })}
        />
      )}
    </div>
  );
}
