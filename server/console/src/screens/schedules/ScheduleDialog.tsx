import { useState } from "react";
import { ScheduleService, type Schedule } from "@proto/schedule_pb";
import { call, fullNameOf } from "@/api";
import { draftOf, FormDialog, ScheduleEditor, scheduleOf } from "@/ui";

interface ScheduleDialogProps {
  /** The resource name of an ingestion, flow or tap. */
  item: string;
  saved: Schedule | undefined;
  onClose: () => void;
}

/** Sets, changes or takes away an item's schedule. */
export function ScheduleDialog({ item, saved, onClose }: ScheduleDialogProps) {
  const [draft, setDraft] = useState(() => draftOf(saved));
  async function save() {
    const [name, etag, fields] = [`${item}/schedule`, saved?.etag, scheduleOf(draft)];
    if (fields) {
      const schedule = { ...fields, name, etag, paused: saved?.paused };
      await call(ScheduleService.method.updateSchedule, {
        schedule,
        updateMask: { paths: ["*"] },
        allowMissing: true,
      });
    } else if (saved) {
      await call(ScheduleService.method.deleteSchedule, { name, etag });
    }
  }
  return (
    <FormDialog
      title={`Schedule of ${fullNameOf(item)}`}
      submitLabel="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <ScheduleEditor value={draft} onChange={setDraft} />
    </FormDialog>
  );
}
