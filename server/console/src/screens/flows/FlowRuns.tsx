import { CirclePlay, FileClock } from "lucide-react";
import { Link } from "react-router";
import type { Flow } from "@proto/flow_pb";
import { RunService, type Run } from "@proto/run_pb";
import { lastPart, resourceName, usePaged, useWatch } from "@/api";
import { paths, withQuery } from "@/app/paths";
import {
  DataTable,
  EmptyState,
  ErrorNotice,
  formatDuration,
  isActive,
  LinkButton,
  Loading,
  RelativeTime,
  RunStatus,
  useParam,
  type TableColumn,
} from "@/ui";
import { runStateOf, WHILE_RUNNING } from "../items/run-state";
import { TRIGGERS } from "../runs/summary";
import styles from "./flows.module.css";
import { NodeResults } from "./NodeResults";
import { flowRunOf } from "./nodes";

const RUN_COLUMNS: TableColumn<Run>[] = [
  {
    header: "Run",
    width: 70,
    cell: ({ name }) => (
      <Link to={withQuery("", { tab: "runs", run: lastPart(name) })} replace>
        #{lastPart(name)}
      </Link>
    ),
  },
  { header: "State", width: 120, cell: ({ state }) => <RunStatus state={state} /> },
  { header: "Trigger", width: 110, cell: ({ trigger }) => TRIGGERS[trigger] },
  { header: "Queued", cell: ({ createTime }) => <RelativeTime time={createTime} /> },
  { header: "Duration", width: 85, align: "end", cell: ({ duration }) => formatDuration(duration) },
];

/** A flow's runs, beside the node results of the chosen one. */
export function FlowRuns({ flow }: { flow: Flow }) {
  const list = usePaged(RunService.method.listRuns, { parent: flow.name }, (page) => page.runs, {
    poll: isActive(runStateOf(flow.statistics?.lastRunState)) && WHILE_RUNNING,
  });
  const [wanted] = useParam("run");
  const chosen = wanted ? resourceName("runs", wanted) : list.items[0]?.name;
  return (
    <div className={chosen && styles.runs}>
      <DataTable
        label="Runs"
        list={list}
        columns={RUN_COLUMNS}
        rowKey={({ name }) => name}
        current={chosen}
        empty={
          <EmptyState icon={CirclePlay} title="No runs yet">
            Run the flow, or give it a schedule.
          </EmptyState>
        }
      />
      {chosen && <ChosenRun name={chosen} />}
    </div>
  );
}

function ChosenRun({ name }: { name: string }) {
  const { latest: run, error, retry } = useWatch(RunService.method.watchRun, { name });
  const detail = flowRunOf(run);
  if (!run) return error ? <ErrorNotice error={error} onRetry={retry} /> : <Loading />;
  const progress = detail ? ` · ${detail.completedNodes} of ${detail.totalNodes} nodes` : "";
  const actions = (
    <>
      <LinkButton size="small" icon={FileClock} to={withQuery("", { snapshot: lastPart(name) })}>
        Open snapshot
      </LinkButton>
      <LinkButton size="small" variant="ghost" to={paths.run(name)}>
        Details
      </LinkButton>
    </>
  );
  return (
    <div className="stack">
      <ErrorNotice error={error} onRetry={retry} />
      <NodeResults
        title={`Run #${lastPart(name)}${progress}`}
        actions={actions}
        nodes={detail?.nodes ?? []}
      />
    </div>
  );
}
