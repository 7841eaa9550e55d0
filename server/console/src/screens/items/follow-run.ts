import { useEffect } from "react";
import { RunService } from "@proto/run_pb";
import { refreshAll, useWatch } from "@/api";

/** A run, live. When it ends, all that it may have changed is read again. */
export function useFollowedRun(name: string) {
  const watched = useWatch(RunService.method.watchRun, name && { name });
  useEffect(() => {
    if (watched.ended) void refreshAll();
  }, [watched.ended]);
  return watched;
}
