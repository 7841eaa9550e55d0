import { timestampDate, type Timestamp } from "@bufbuild/protobuf/wkt";
import { useSyncExternalStore } from "react";

const TICK = 10_000;
const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];
const relative = new Intl.RelativeTimeFormat("en");
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

function onTick(listener: () => void): () => void {
  const timer = setInterval(listener, TICK);
  return () => clearInterval(timer);
}

function fromNow(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  if (unit) return relative.format(Math.round(seconds / unit[1]), unit[0]);
  return seconds > 5 ? "in under a minute" : "just now";
}

export function formatTime(time: Timestamp): string {
  return absolute.format(timestampDate(time));
}

/** Such as `5 minutes ago`, kept up to date, with the exact time as its tooltip. */
export function RelativeTime({ time, fallback = "—" }: { time: Timestamp | undefined; fallback?: string }) {
  const text = useSyncExternalStore(onTick, () => time && fromNow(timestampDate(time)));
  if (!time) return <span className="muted">{fallback}</span>;
  return (
    <time dateTime={timestampDate(time).toISOString()} title={formatTime(time)}>
      {text}
    </time>
  );
}
