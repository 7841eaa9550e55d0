import { timestampMs } from "@bufbuild/protobuf/wkt";
import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { HistoryService, type AssetDiff } from "@proto/history_pb";
import { IngestionService } from "@proto/ingestion_pb";
import { RunService, RunState, type Run } from "@proto/run_pb";
import { call, parent, reasonOf } from "@/api";

// The API has neither list for a whole metalake, so both are made from each ingestion's newest runs.
const INGESTIONS = 100;
const RUNS_PER_INGESTION = 25;
const RUNS_WITH_CHANGES = 10;
const CHANGES_PER_RUN = 500;
const MOST_BREAKING = 8;

export interface Attention {
  /** For each ingestion that still holds removals, the run to approve. */
  held: Run[];
  breaking: AssetDiff[];
}

async function runsByIngestion(signal: AbortSignal): Promise<Run[][]> {
  const { ingestions } = await call(
    IngestionService.method.listIngestions,
    { parent, pageSize: INGESTIONS },
    signal,
  );
  const pages = ingestions.map(({ name }) =>
    call(RunService.method.listRuns, { parent: name, pageSize: RUNS_PER_INGESTION }, signal),
  );
  return (await Promise.all(pages)).map((page) => page.runs);
}

/** A later run holds again whatever is still missing, so the newest that read everything decides. */
function stillHeld(runs: Run[]): Run | [] {
  const holds = (run: Run) => Boolean(run.counts?.held);
  const readAll = ({ state, only, scopes }: Run) =>
    !only &&
    (state === RunState.SUCCEEDED || (state === RunState.PARTIAL && !scopes?.failed && !scopes?.denied));
  const deciding = runs.find(
    (run) => holds(run) || readAll(run) || (run.approvedRun && run.state === RunState.SUCCEEDED),
  );
  return deciding && holds(deciding) ? deciding : [];
}

async function breakingChanges(run: Run, signal: AbortSignal): Promise<AssetDiff[]> {
  try {
    const { diffs } = await call(
      HistoryService.method.diffRun,
      { name: run.name, pageSize: CHANGES_PER_RUN },
      signal,
    );
    return diffs.filter(({ breaking }) => breaking).reverse();
  } catch (error) {
    if (reasonOf(error) === "CHANGES_PRUNED") return [];
    throw error;
  }
}

async function readAttention(signal: AbortSignal): Promise<Attention> {
  const runs = await runsByIngestion(signal);
  const queuedAt = ({ createTime }: Run) => (createTime ? timestampMs(createTime) : 0);
  const changed = runs
    .flat()
    .filter(({ counts }) => counts?.updated || counts?.removed)
    .sort((a, b) => queuedAt(b) - queuedAt(a));
  const breaking: AssetDiff[] = [];
  for (const run of changed.slice(0, RUNS_WITH_CHANGES)) {
    if (breaking.length < MOST_BREAKING) breaking.push(...(await breakingChanges(run, signal)));
  }
  return { held: runs.flatMap(stillHeld), breaking: breaking.slice(0, MOST_BREAKING) };
}

export function useAttention(): UseQueryResult<Attention> {
  return useQuery({
    queryKey: ["attention"],
    queryFn: ({ signal }) => readAttention(signal),
    refetchInterval: 60_000,
  });
}
