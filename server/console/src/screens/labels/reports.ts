import type { LabelItem, LabelItemFailure } from "@proto/label_pb";
import { lastPart } from "@/api";
import { kindOf, notify } from "@/ui";
import { createStore } from "@/ui/store";

export interface Finding {
  heading: string;
  lines: string[];
  /** The default is a warning. */
  tone?: "success" | "danger";
}

export interface Report {
  id: number;
  title: string;
  findings: Finding[];
}

// Kept outside React, so that a report outlasts a visit to the item that it names.
const store = createStore<Report[]>([]);
let lastId = 0;

export const useReports = store.useValue;

export function dismissReport(id: number): void {
  store.update((shown) => shown.filter((other) => other.id !== id));
}

/** Says how a change went. If there is more to know than that it worked, that stays until it is dismissed. */
export function report(title: string, all: Finding[]): void {
  const findings = all.filter(({ lines }) => lines.length > 0);
  if (findings.length === 0) notify.success(title);
  else store.update((shown) => [{ id: ++lastId, title, findings }, ...shown]);
}

export function describeItem(item: LabelItem | undefined): string {
  return item ? `${kindOf(item.name).label} ${item.fullName}` : "An item";
}

export function failures(failed: readonly LabelItemFailure[]): Finding {
  const lines = failed.map(({ item, error }) => `${describeItem(item)}: ${error}`);
  return { heading: "Failed", lines, tone: "danger" };
}

export function affectedKeys(label: string, keys: readonly string[]): Finding {
  const lines = keys.map((key) => `${lastPart(key)}, of user ${decodeURIComponent(key.split("/")[3] ?? "")}`);
  return { heading: `API keys that stay narrowed to ${label}`, lines };
}

export function warnings(lines: string[]): Finding {
  return { heading: "Warnings", lines };
}
