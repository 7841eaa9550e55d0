import { RunState, type Run } from "@proto/run_pb";

/** How often a view is read again while something in it runs. */
export const WHILE_RUNNING = 1000;

/** The state that statistics give as a word. */
export function runStateOf(word: string | undefined): RunState {
  return RunState[word?.toUpperCase() as keyof typeof RunState] ?? RunState.UNSPECIFIED;
}

/** How many records a tap's run fetched. */
export function recordsOf(run: Run | undefined): bigint | undefined {
  return run?.detail.case === "tap" ? run.detail.value.recordCount : undefined;
}
