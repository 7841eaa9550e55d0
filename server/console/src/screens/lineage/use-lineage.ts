import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";
import { LineageDirection, LineageService, type Lineage } from "@proto/lineage_pb";
import { call, parent, useRpc } from "@/api";
import { keyOf } from "@/api/hooks";
import { mergeWalks, type Graph, type Side } from "./graph";

const { getLineage } = LineageService.method;

const DIRECTIONS: Record<string, LineageDirection> = {
  upstream: LineageDirection.UPSTREAM,
  downstream: LineageDirection.DOWNSTREAM,
};

/** What the address says to show. */
export interface Question {
  name: string;
  /** Empty for both ways. */
  direction: string;
  /** 0 for any. */
  depth: number;
  column: string;
  /** Each from `expansionOf`. */
  expansions: string[];
}

export function expansionOf(name: string, side: Side): string {
  return `${side}:${name.slice(parent.length + 1)}`;
}

function requestOf(expansion: string) {
  const [side = "", path] = expansion.split(":");
  return { name: `${parent}/${path}`, direction: DIRECTIONS[side], depth: 2 };
}

function combine(results: UseQueryResult<Lineage>[]) {
  return {
    expanded: results.flatMap(({ data }) => data ?? []),
    expansionError: results.find(({ error }) => error)?.error,
  };
}

export interface LineageView {
  query: UseQueryResult<Lineage>;
  graph: Graph;
  /** The walk along the column, if one is traced. */
  trace: Lineage | undefined;
  /** Why an expansion or the trace is missing. */
  error: unknown;
  isTruncated: boolean;
}

export function useLineage({ name, direction: side, depth, column, expansions }: Question): LineageView {
  const direction = DIRECTIONS[side];
  const query = useRpc(getLineage, { name, direction, depth: depth && depth + 1 }, { keepPrevious: true });
  const traced = useRpc(getLineage, column && { name, direction, column });
  const { expanded, expansionError } = useQueries({
    queries: expansions.map(requestOf).map((request) => ({
      queryKey: keyOf(getLineage, request),
      queryFn: ({ signal }: { signal: AbortSignal }) => call(getLineage, request, signal),
    })),
    combine,
  });
  const [start, trace] = [query.data, traced.data];
  const walks = useMemo(
    () => [
      ...(start ? [{ lineage: start, shownDepth: depth || Infinity }] : []),
      ...expanded.map((lineage) => ({ lineage, shownDepth: 1 })),
      ...(trace ? [{ lineage: trace, shownDepth: Infinity }] : []),
    ],
    [start, depth, expanded, trace],
  );
  return {
    query,
    graph: useMemo(() => mergeWalks(walks), [walks]),
    trace,
    error: traced.error ?? expansionError,
    isTruncated: walks.some(({ lineage }) => lineage.truncated),
  };
}
