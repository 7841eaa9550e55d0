import { useSyncExternalStore } from "react";
import type { LabelItem, LabelItemFailure } from "@proto/label_pb";
import { lastPart } from "@/api";
import { kindOf, notify } from "@/ui";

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
const listeners = new Set<() => void>();
let shown: Report[] = [];
let lastId = 0;

function show(next: Report[]): void {
  shown = next;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useReports(): Report[] {
  return useSyncExternalStore(subscribe, () => shown);
}

export function dismissReport(id: number): void {
  show(shown.filter((other) => other.id !== id));
}

/** Says how a change went. If there is more to know than that it worked, that stays until it is dismissed. */
export function report(title: string, all: Finding[]): void {
  const findings = all.filter(({ lines }) => lines.length > 0);
  if (findings.length === 0) notify.success(title);
  else show([{ id: ++lastId, title, findings }, ...shown]);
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
