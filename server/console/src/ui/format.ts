import { durationMs, type Duration } from "@bufbuild/protobuf/wkt";

export function formatCount(count: number | bigint): string {
  return count.toLocaleString("en");
}

/** Such as `1 table` or `1,200 tables`. */
export function plural(count: number | bigint, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${Number(count) === 1 ? one : many}`;
}

export function formatBytes(bytes: number | bigint): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(Number(bytes), 1)) / 10), units.length - 1);
  return `${(Number(bytes) / 1024 ** power).toFixed(power ? 1 : 0)} ${units[power]}`;
}

/** A duration, or a number of milliseconds. */
export function formatDuration(duration: Duration | number | undefined): string {
  if (duration === undefined) return "—";
  const milliseconds = typeof duration === "number" ? duration : durationMs(duration);
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${Number((milliseconds / 1000).toFixed(1))} s`;
  const seconds = Math.round(milliseconds / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ];
  return parts
    .filter(([count]) => count)
    .slice(0, 2)
    .flat()
    .join(" ");
}

/** `OUT_OF_SCOPE` or `out_of_scope` as `Out of scope`. */
export function sentenceCase(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).toLowerCase().replaceAll("_", " ");
}

/** The value of a generated enum in words. Empty if it is unspecified. */
export function enumLabel(values: Record<number, string>, value: number): string {
  return value ? sentenceCase(values[value] ?? "unknown") : "";
}
