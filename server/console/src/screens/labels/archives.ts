import {
  ArchiveService,
  StepOrigin,
  type FieldToReenter,
  type RestoreLabelResponse,
} from "@proto/archive_pb";
import type { Label } from "@proto/label_pb";
import { call, download } from "@/api";
import { enumLabel, plural } from "@/ui";
import { describeCounts } from "./counts";
import { describeItem, failures, report, warnings, type Finding } from "./reports";

function describeField({ item, field, reason }: FieldToReenter): string {
  return `${describeItem(item)}, ${field}: ${reason}`;
}

export async function exportLabel({ name }: Label): Promise<void> {
  const reply = await call(ArchiveService.method.exportLabel, { name });
  download(`${reply.label}.zip`, [reply.archive]);
  report(`Downloaded ${reply.label}.zip, with ${describeCounts(reply.counts)}`, [
    { heading: "Secrets that it needs, and does not hold", lines: reply.secrets, tone: "success" },
    { heading: "Credentials that were left out", lines: reply.omittedFields.map(describeField) },
    warnings(reply.warnings),
  ]);
}

/** What someone has to see to, which is known before a restore as well as after. */
export function needsOf(reply: RestoreLabelResponse): Finding[] {
  return [
    { heading: "Missing secrets", lines: reply.missingSecrets },
    { heading: "Secrets that were not checked", lines: reply.uncheckedSecrets },
    { heading: "Fields to enter again", lines: reply.fieldsToReenter.map(describeField) },
    warnings(reply.warnings),
  ];
}

export function outcomeOf(reply: RestoreLabelResponse): Finding[] {
  const { counts, dependentTapCount, cursorCount } = reply;
  const taps = [
    counts?.taps && "All are disabled.",
    dependentTapCount &&
      `${plural(dependentTapCount, "reads", "read")} from other taps, so enable them in order.`,
    cursorCount && `${plural(cursorCount, "goes", "go")} on from an archived cursor.`,
  ];
  const steps = reply.steps.map(
    ({ pipeline, field, origin, reason }) =>
      `${pipeline}, ${field}: ${enumLabel(StepOrigin, origin).toLowerCase()} (${reason})`,
  );
  return [
    failures(reply.failed),
    ...needsOf(reply),
    { heading: "Taps", lines: taps.filter((line) => typeof line === "string"), tone: "success" },
    { heading: "Schedules that are now paused", lines: reply.paused.map(describeItem), tone: "success" },
    { heading: "Generated rules and transforms", lines: steps, tone: "success" },
    { heading: "Deleted", lines: reply.deleted.map(describeItem), tone: "success" },
  ];
}
