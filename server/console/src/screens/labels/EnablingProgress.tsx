import { CircleStop, X } from "lucide-react";
import { EnablingPhase } from "@proto/enabling_pb";
import { RunService } from "@proto/run_pb";
import { call, useAction } from "@/api";
import { Button, ErrorNotice, IconButton, isActive, Progress, RunStatus } from "@/ui";
import { useFollowedRun } from "../items/follow-run";
import { EnablingSteps } from "./EnablingSteps";
import styles from "./labels.module.css";

/** The job that enables a label, live. */
export function EnablingProgress({ name, onDismiss }: { name: string; onDismiss: () => void }) {
  const { latest: run, error, retry } = useFollowedRun(name);
  const cancel = useAction(() => call(RunService.method.cancelRun, { name }));
  const { steps = [], cancelRequested } = run?.detail.case === "enabling" ? run.detail.value : {};
  const landed = steps.filter(({ phase }) => phase === EnablingPhase.LANDED).length;
  const ended = steps.filter(({ phase }) => phase >= EnablingPhase.LANDED).length;
  const isRunning = run && isActive(run.state);
  return (
    <div className={styles.progress} role="group" aria-label="Enabling in order">
      <ErrorNotice error={error} onRetry={retry} onDismiss={onDismiss} />
      {run && (
        <>
          <div className="row">
            <strong>Enabling in order</strong> <RunStatus state={run.state} />{" "}
            <span className="grow muted" role="status">
              {landed} of {steps.length} landed
              {isRunning && cancelRequested && ". It stops after the current tap."}
            </span>
            {isRunning ? (
              <Button
                size="small"
                icon={CircleStop}
                disabled={cancelRequested}
                busy={cancel.isPending}
                onClick={() => cancel.mutate()}
              >
                Cancel
              </Button>
            ) : (
              <IconButton size="small" icon={X} label="Dismiss" onClick={onDismiss} />
            )}
          </div>
          {isRunning && <Progress label="Taps that are done" value={ended} max={steps.length} />}
          {!isRunning && run.message && <p className="muted">{run.message}</p>}
          <EnablingSteps steps={steps} />
        </>
      )}
    </div>
  );
}
