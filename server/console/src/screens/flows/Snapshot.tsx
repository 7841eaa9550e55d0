import { FlowService, type Flow } from "@proto/flow_pb";
import { RunService } from "@proto/run_pb";
import { call, resourceName, useAction, useRpc } from "@/api";
import { Button, Loaded, Notice, RelativeTime } from "@/ui";
import { FlowEditor } from "./FlowEditor";
import { flowRunOf } from "./nodes";

interface SnapshotProps {
  flow: Flow;
  runId: string;
  onEdit: (yaml: string) => void;
  onClose: () => void;
}

/** The editor with the YAML that one run had, and what each node did in it. */
export function Snapshot({ flow, runId, onEdit, onClose }: SnapshotProps) {
  const name = resourceName("runs", runId);
  const query = useRpc(RunService.method.getRun, { name });
  const restore = useAction(
    () => call(FlowService.method.restoreFlow, { name: flow.name, run: name, etag: flow.etag }),
    { success: `Restored the YAML of run ${runId}`, onSuccess: onClose },
  );
  const snapshot = query.data?.item === flow.name ? flowRunOf(query.data) : undefined;
  const differs = snapshot?.yaml && snapshot.yaml !== flow.yaml;
  const actions = (
    <>
      {differs && (
        <>
          <Button size="small" onClick={() => onEdit(snapshot.yaml)}>
            Edit from here
          </Button>
          <Button size="small" busy={restore.isPending} onClick={() => restore.mutate()}>
            Restore
          </Button>
        </>
      )}
      <Button size="small" onClick={onClose}>
        Back to the flow
      </Button>
    </>
  );
  return (
    <>
      <Notice title={`Snapshot of run ${runId}`} action={actions}>
        {snapshot?.yaml && (
          <>
            The YAML as it was <RelativeTime time={query.data?.createTime} />.{" "}
            {differs ? "The flow has changed since." : "It is the same as the flow's now."}
          </>
        )}
        {query.data && !snapshot?.yaml && "That run has no snapshot of this flow."}
      </Notice>
      <Loaded query={query}>
        {() => snapshot?.yaml && <FlowEditor yaml={snapshot.yaml} run={snapshot} />}
      </Loaded>
    </>
  );
}
