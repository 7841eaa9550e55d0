import { CircleStop, ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import { AssetKind } from "@proto/asset_pb";
import type { Decision } from "@proto/ingestion_pb";
import { RunState } from "@proto/run_pb";
import {
  Badge,
  Button,
  DataTable,
  EmptyState,
  enumLabel,
  ErrorNotice,
  formatCount,
  Loading,
  Notice,
  Section,
  Tabs,
} from "@/ui";
import { DiffTable } from "../runs/DiffTable";
import { ScopesTable } from "../runs/ScopesTable";
import { MOST_ROWS, type Preview } from "./preview";

interface PreviewPanelProps {
  preview: Preview | undefined;
  /** The filters have changed since it was made. */
  isStale: boolean;
  onStart: () => void;
  onStop: () => void;
}

export function PreviewPanel({ preview, isStale, onStart, onStop }: PreviewPanelProps) {
  const isRunning = preview?.isRunning;
  const actions = (
    <>
      {isStale && <Badge tone="warning">Out of date</Badge>}
      <Button icon={isRunning ? CircleStop : ScanSearch} onClick={isRunning ? onStop : onStart}>
        {isRunning ? "Stop" : "Update preview"}
      </Button>
    </>
  );
  return (
    <Section title="Preview" actions={actions}>
      <p className="muted">What a run would keep, and why. It reads the sources and stores nothing.</p>
      {preview?.error ? <ErrorNotice error={preview.error} /> : preview && <Findings preview={preview} />}
    </Section>
  );
}

function Findings({ preview }: { preview: Preview }) {
  const { summary, isRunning, keptCount, skippedCount, plan, scopes } = preview;
  const empty = (title: string) => (isRunning ? <Loading label="Reading" /> : <EmptyState title={title} />);
  return (
    <>
      {!isRunning && !summary && (
        <Notice>The preview was stopped, so these are only some of the assets.</Notice>
      )}
      {summary && summary.state !== RunState.SUCCEEDED && (
        <Notice tone={summary.state === RunState.FAILED ? "danger" : "warning"}>{summary.message}</Notice>
      )}
      {summary && summary.warnings.length > 0 && (
        <Notice tone="warning">
          <span className="prose">{summary.warnings.slice(0, 5).join("\n")}</span>
        </Notice>
      )}
      <Tabs
        label="Preview"
        param="preview"
        tabs={[
          {
            id: "kept",
            label: "Kept",
            count: keptCount,
            content: <Decisions label="Kept" rows={preview.kept} empty={empty("Nothing would be kept")} />,
          },
          {
            id: "skipped",
            label: "Skipped",
            count: skippedCount,
            content: (
              <Decisions label="Skipped" rows={preview.skipped} empty={empty("Nothing would be skipped")} />
            ),
          },
          {
            id: "changes",
            label: "Changes",
            content: <DiffTable rows={plan} empty={empty("The index would not change")} />,
          },
          {
            id: "coverage",
            label: "Coverage",
            content: <ScopesTable rows={scopes} empty={empty("Nothing was listed")} />,
          },
        ]}
      />
      {Math.max(keptCount, skippedCount) > MOST_ROWS && (
        <p className="muted small">Each list has its first {formatCount(MOST_ROWS)}.</p>
      )}
    </>
  );
}

function Decisions({ label, rows, empty }: { label: string; rows: Decision[]; empty: ReactNode }) {
  return (
    <DataTable
      label={label}
      rows={rows}
      rowKey={({ kind, fullName }) => `${kind} ${fullName}`}
      columns={[
        { header: "Asset", cell: ({ fullName }) => fullName },
        { header: "Kind", width: 100, cell: ({ kind }) => enumLabel(AssetKind, kind) || "Schema" },
        { header: "Rule", wrap: true, cell: ({ rule }) => <span className="muted">{rule}</span> },
      ]}
      empty={empty}
    />
  );
}
