import { useEffect, useRef, useState } from "react";
import type { AssetDiff } from "@proto/history_pb";
import { IngestionService, type Decision } from "@proto/ingestion_pb";
import type { Run, Scope } from "@proto/run_pb";
import type { IngestionSource } from "@proto/source_pb";
import { stream } from "@/api";

/** A source may hold millions of assets, and nobody scrolls past this many. */
export const MOST_ROWS = 10_000;

export interface Preview {
  /** The sources that were asked about. */
  sources: IngestionSource[];
  isRunning: boolean;
  keptCount: number;
  skippedCount: number;
  kept: Decision[];
  skipped: Decision[];
  scopes: Scope[];
  plan: AssetDiff[];
  summary?: Run;
  error?: unknown;
}

export interface Previewing {
  preview: Preview | undefined;
  start: (name: string, sources: IngestionSource[]) => void;
  stop: () => void;
}

function capped<Row>(rows: Row[], more: Row[]): Row[] {
  return rows.length < MOST_ROWS ? [...rows, ...more].slice(0, MOST_ROWS) : rows;
}

/** A dry run of an ingestion, which fills in as the sources are read. */
export function usePreview(): Previewing {
  const [preview, setPreview] = useState<Preview>();
  const running = useRef<AbortController>(undefined);
  useEffect(() => () => running.current?.abort(), []);

  async function read(name: string, sources: IngestionSource[], signal: AbortSignal) {
    const nothing = { keptCount: 0, skippedCount: 0, kept: [], skipped: [], scopes: [], plan: [] };
    let seen: Preview = { sources, isRunning: true, ...nothing };
    setPreview(seen);
    try {
      const parts = stream(
        IngestionService.method.previewIngestion,
        { ingestion: { name, sources } },
        signal,
      );
      for await (const { decisions, scopes, plan, summary } of parts) {
        const kept = decisions.filter(({ kept }) => kept);
        const skipped = decisions.filter(({ kept }) => !kept);
        seen = {
          ...seen,
          keptCount: seen.keptCount + kept.length,
          skippedCount: seen.skippedCount + skipped.length,
          kept: capped(seen.kept, kept),
          skipped: capped(seen.skipped, skipped),
          scopes: capped(seen.scopes, scopes),
          plan: capped(seen.plan, plan),
          summary,
        };
        setPreview(seen);
      }
    } catch (error) {
      if (!signal.aborted) seen = { ...seen, error };
    }
    if (running.current?.signal === signal) setPreview({ ...seen, isRunning: false });
  }

  const stop = () => running.current?.abort();
  function start(name: string, sources: IngestionSource[]) {
    stop();
    running.current = new AbortController();
    void read(name, sources, running.current.signal);
  }
  return { preview, start, stop };
}
