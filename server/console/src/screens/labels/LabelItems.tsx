import { FolderInput, Pencil, Play, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";
import { EnablingService, type EnableOrder } from "@proto/enabling_service_pb";
import { LabelItemKind, LabelService, type Label, type LabelItem } from "@proto/label_pb";
import { PipelineService } from "@proto/pipeline_pb";
import { RunService } from "@proto/run_pb";
import { TapService } from "@proto/tap_pb";
import { call, lastPart, parent, refreshAll, useAction, useAll, usePaged, useRpc } from "@/api";
import { pathOf } from "@/app/paths";
import {
  Badge,
  DataTable,
  EmptyState,
  formatCount,
  isActive,
  kindOf,
  Menu,
  RelativeTime,
  ResourceLink,
  RunStatus,
} from "@/ui";
import { useDialog } from "@/ui/use-dialog";
import { UNCATALOGED } from "../items/label-paths";
import { recordsOf, runStateOf, WHILE_RUNNING } from "../items/run-state";
import { TestBadge } from "../taps/TestResult";
import { DeleteItemDialog, MoveItemDialog } from "./item-dialogs";
import styles from "./labels.module.css";

/** How many records each tap's last run fetched, and how many rows each pipeline's landed, by item. */
function useRecordCounts({ counts }: Label, poll: number | false): Map<string, bigint | undefined> {
  const taps = useAll(TapService.method.listTaps, Boolean(counts?.taps) && { parent }, (page) => page.taps, {
    poll,
  });
  const pipelines = useAll(
    PipelineService.method.listPipelines,
    Boolean(counts?.pipelines) && { parent },
    (page) => page.pipelines,
    { poll },
  );
  return new Map([
    ...taps.items.map(({ name, lastRun }) => [name, recordsOf(lastRun)] as const),
    ...pipelines.items.map(({ name, lastRun }) => [name, lastRun?.result?.rowsLanded] as const),
  ]);
}

export function LabelItems({ label }: { label: Label }) {
  const navigate = useNavigate();
  const dialog = useDialog();
  const [isBusy, setBusy] = useState(false);
  const poll = (isBusy || label.activeRun !== "") && WHILE_RUNNING;
  const list = usePaged(LabelService.method.listLabelItems, { parent: label.name }, (page) => page.items, {
    poll,
  });
  const hasActive = list.items.some(({ statistics }) => isActive(runStateOf(statistics?.lastRunState)));
  // Once the last run has ended, the counts and the order are read one more time.
  useEffect(() => {
    if (hasActive !== isBusy) void refreshAll().then(() => setBusy(hasActive));
  }, [hasActive, isBusy]);
  const hasOrder = Boolean(label.counts?.taps) && lastPart(label.name) !== UNCATALOGED;
  const order = useRpc(EnablingService.method.getEnableOrder, hasOrder && { name: label.name }, { poll });
  const records = useRecordCounts(label, poll);
  const run = useAction((item: string) => call(RunService.method.startRun, { item }));

  function actions(item: LabelItem) {
    const shared = { item, onClose: dialog.close };
    return (
      <Menu
        label={`Actions for ${kindOf(item.name).label.toLowerCase()} ${item.fullName}`}
        items={[
          { label: "Edit", icon: Pencil, onSelect: () => void navigate(pathOf(item.name)) },
          item.kind !== LabelItemKind.PIPELINE && {
            label: "Run now",
            icon: Play,
            onSelect: () => run.mutate(item.name),
          },
          { label: "Move", icon: FolderInput, onSelect: () => dialog.show(<MoveItemDialog {...shared} />) },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            separated: true,
            onSelect: () => dialog.show(<DeleteItemDialog {...shared} />),
          },
        ]}
      />
    );
  }

  return (
    <>
      <DataTable
        label={`Items of ${lastPart(label.name)}`}
        list={list}
        rowKey={({ name }) => name}
        columns={[
          {
            header: "Item",
            wrap: true,
            cell: (item) => (
              <>
                <ResourceLink name={item.name} />{" "}
                <div className={styles.hint}>
                  {kindOf(item.name).label}
                  {item.kind === LabelItemKind.TAP && order.data && (
                    <>
                      {" "}
                      · <Hint tap={item.fullName} order={order.data} />
                    </>
                  )}
                </div>
              </>
            ),
          },
          { header: "Status", width: 205, cell: (item) => <Status item={item} /> },
          { header: "Last run", width: 215, cell: (item) => <LastRun item={item} /> },
          {
            header: "Records",
            width: 85,
            align: "end",
            cell: ({ name }) => {
              const count = records.get(name);
              return count === undefined ? <span className="muted">—</span> : formatCount(count);
            },
          },
          { header: "Actions", hideHeader: true, width: 52, cell: actions },
        ]}
        empty={
          <EmptyState title="No items">
            Move some here, or add a tap or a pipeline from the card's menu.
          </EmptyState>
        }
      />
      {dialog.shown}
    </>
  );
}

function Status({ item: { kind, enabled, testPassed } }: { item: LabelItem }) {
  if (kind !== LabelItemKind.TAP) return <span className="muted">—</span>;
  return (
    <span className="row">
      {enabled ? <Badge tone="accent">Enabled</Badge> : <Badge>Disabled</Badge>}{" "}
      <TestBadge passed={testPassed} />
    </span>
  );
}

function LastRun({ item: { statistics } }: { item: LabelItem }) {
  if (!statistics?.lastRunState) return <span className="muted">Never run</span>;
  return (
    <span className="row">
      <RunStatus state={runStateOf(statistics.lastRunState)} />{" "}
      <span className="muted truncate">
        <RelativeTime time={statistics.lastRunTime} />
      </span>
    </span>
  );
}

function Hint({ tap, order: { levels, cycles } }: { tap: string; order: EnableOrder }) {
  const level = levels.findIndex(({ taps }) => taps.some((it) => it.tap === tap));
  const { upstream = [], waitsFor = [] } = levels[level]?.taps.find((it) => it.tap === tap) ?? {};
  if (level < 0) {
    const isInCycle = cycles.some(({ taps }) => taps.includes(tap));
    return <Badge tone="danger">{isInCycle ? "In a cycle" : "Behind a cycle"}</Badge>;
  }
  const sources =
    waitsFor.length > 0
      ? `, waits for ${waitsFor.join(", ")}`
      : upstream.length > 0
        ? `, after ${upstream.join(", ")}`
        : "";
  return `Level ${level + 1}${sources}`;
}
