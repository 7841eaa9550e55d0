import type { MessageInitShape } from "@bufbuild/protobuf";
import type { UseMutationResult } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import { RunService, type Run, type StartRunRequestSchema } from "@proto/run_pb";
import { call, useAction } from "@/api";
import { paths } from "@/app/paths";

type Start = MessageInitShape<typeof StartRunRequestSchema>;

/** Starts a run, and goes to its page. */
export function useStartRun(): UseMutationResult<Run, Error, Start> {
  const navigate = useNavigate();
  return useAction((request: Start) => call(RunService.method.startRun, request), {
    onSuccess: (run) => navigate(paths.run(run.name)),
  });
}
