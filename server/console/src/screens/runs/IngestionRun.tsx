import { CircleCheck, GitCompareArrows, ListChecks } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { HistoryService } from "@proto/history_pb";
import { RunService, RunState, ScopeOutcome, type AssetCounts, type Run } from "@proto/run_pb";
import { call, lastPart, useAll, usePaged, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Button,
  ConfirmDialog,
  DataTable,
  EmptyState,
  formatCount,
  isActive,
  Notice,
  plural,
  Stat,
  Stats,
  Switch,
  Tabs,
  useParam,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { SourceCards } from "../ingestions/SourceCards";
import { DiffTable } from "./DiffTable";
import { reasonOfScope, ScopesTable } from "./ScopesTable";

const { listRunScopes, listRuns, approveRun } = RunService.method;

const COUNTS = {
  found: "Found",
  added: "Added",
  updated: "Updated",
  unchanged: "Unchanged",
  removed: "Removed",
  outOfScope: "Out of scope",
  held: "Held",
  filtered: "Filtered",
  failed: "Failed",
} satisfies Partial<Record<keyof AssetCounts, string>>;

const pollOf = ({ state }: Run) => isActive(state) && 1500;

export function IngestionRun({ run }: { run: Run }) {
  const { counts, warningCount, sources } = run;
  return (
    <>
      {Boolean(counts?.held) && !isActive(run.state) && <HeldRemovals run={run} />}
      <Stats>
        {Object.entries(COUNTS).map(([key, label]) => {
          const count = counts?.[key as keyof typeof COUNTS];
          return (
            <Stat
              key={key}
              label={label}
              value={count ? formatCount(count) : <span className="muted">0</span>}
            />
          );
        })}
      </Stats>
      <Tabs
        fill
        label="Run"
        tabs={[
          { id: "coverage", label: "Coverage", content: <Coverage run={run} /> },
          { id: "changes", label: "Changes", content: <Changes run={run} /> },
          { id: "warnings", label: "Warnings", count: warningCount, content: <Warnings run={run} /> },
          sources.length > 0 && {
            id: "sources",
            label: "Sources",
            content: <SourceCards sources={sources} />,
          },
        ]}
      />
    </>
  );
}

function HeldRemovals({ run }: { run: Run }) {
  const dialog = useDialog();
  const later = useRpc(listRuns, { parent: run.item }).data?.runs;
  const approval = later?.find(
    ({ approvedRun, state }) =>
      approvedRun === run.name && state !== RunState.FAILED && state !== RunState.CANCELLED,
  );
  const removals = plural(run.counts?.held ?? 0, "removal");
  if (approval) {
    return (
      <Notice title={`This run held ${removals}`}>
        <p>
          {approval.creator} approved in{" "}
          <Link to={paths.run(approval.name)}>run #{lastPart(approval.name)}</Link>.
        </p>
      </Notice>
    );
  }
  const review = () => dialog.show(<ApproveDialog run={run} removals={removals} onClose={dialog.close} />);
  return (
    <>
      <Notice
        tone="warning"
        title={`This run held ${removals}`}
        action={
          <Button size="small" onClick={review}>
            Review and approve
          </Button>
        }
      >
        So much is missing from the source that it may be a lost grant. The assets stay in the index until
        someone approves.
      </Notice>
      {dialog.shown}
    </>
  );
}

function ApproveDialog({ run, removals, onClose }: { run: Run; removals: string; onClose: () => void }) {
  const navigate = useNavigate();
  const held = useAll(listRunScopes, { parent: run.name }, ({ scopes }) =>
    scopes.filter(({ outcome }) => outcome === ScopeOutcome.HELD),
  );
  return (
    <ConfirmDialog
      size="wide"
      title={`Approve ${removals}?`}
      description="A new run reads the source again, and removes from the index what is still missing."
      submitLabel="Approve removals"
      onSubmit={async () => navigate(paths.run((await call(approveRun, { name: run.name })).name))}
      onClose={onClose}
    >
      <DataTable
        label="Held removals"
        list={held}
        rowKey={({ target }) => target}
        columns={[
          { header: "In", width: "30%", wrap: true, cell: ({ target }) => target },
          { header: "What is missing", wrap: true, cell: reasonOfScope },
        ]}
        empty={<EmptyState title="The removals are in catalogs that you may not see" />}
      />
    </ConfirmDialog>
  );
}

function Coverage({ run }: { run: Run }) {
  const [problems, setProblems] = useParam("problems");
  const request = { parent: run.name, problemsOnly: Boolean(problems) };
  const list = usePaged(listRunScopes, request, (page) => page.scopes, { poll: pollOf(run) });
  const outcomes = (["complete", "denied", "failed", "filtered", "held"] as const)
    .filter((key) => run.scopes?.[key])
    .map((key) => `${formatCount(run.scopes?.[key] ?? 0)} ${key}`);
  const empty = problems ? (
    <EmptyState icon={CircleCheck} title="No listing was denied or failed" />
  ) : (
    <EmptyState
      icon={ListChecks}
      title={isActive(run.state) ? "No listing has ended yet" : "Nothing was listed"}
    />
  );
  return (
    <>
      <div className="row">
        <p className="muted grow">
          {outcomes.length > 0 && `Listings: ${outcomes.join(", ")}. `}Only a complete listing can remove
          anything.
        </p>
        <Switch
          label="Problems only"
          checked={Boolean(problems)}
          onChange={(on) => setProblems(on ? "1" : "")}
        />
      </div>
      <ScopesTable list={list} rows={list.items} empty={empty} />
    </>
  );
}

function Changes({ run }: { run: Run }) {
  const list = usePaged(HistoryService.method.diffRun, { name: run.name }, (page) => page.diffs, {
    poll: pollOf(run),
  });
  const title = isActive(run.state) ? "No changes so far" : "This run changed nothing";
  return (
    <DiffTable list={list} rows={list.items} empty={<EmptyState icon={GitCompareArrows} title={title} />} />
  );
}

function Warnings({ run: { warnings, warningCount } }: { run: Run }) {
  return (
    <>
      {warningCount > warnings.length && <p className="muted">These are the first {warnings.length}.</p>}
      <DataTable
        fill
        label="Warnings"
        rows={[...warnings.entries()]}
        rowKey={([place]) => String(place)}
        columns={[{ header: "Warning", wrap: true, cell: ([, warning]) => warning }]}
        empty={<EmptyState icon={CircleCheck} title="No warnings" />}
      />
    </>
  );
}
