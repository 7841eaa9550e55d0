import { Ban, CircleCheck, CircleX, LoaderCircle, SkipForward } from "lucide-react";
import { EnablingPhase, type EnablingStep } from "@proto/enabling_pb";
import { resourceName } from "@/api";
import {
  DataTable,
  EmptyState,
  enumLabel,
  formatCount,
  ResourceLink,
  StateBadge,
  type StateLook,
  type TableColumn,
} from "@/ui";

const LOOKS: Partial<Record<EnablingPhase, StateLook>> = {
  [EnablingPhase.TESTING]: ["accent", LoaderCircle],
  [EnablingPhase.RUNNING]: ["accent", LoaderCircle],
  [EnablingPhase.LANDED]: ["success", CircleCheck],
  [EnablingPhase.FAILED]: ["danger", CircleX],
  [EnablingPhase.SKIPPED]: ["warning", SkipForward],
  [EnablingPhase.CANCELLED]: ["neutral", Ban],
};

const COLUMNS: TableColumn<EnablingStep>[] = [
  { header: "Level", width: 65, cell: ({ level }) => level },
  { header: "Tap", width: "25%", cell: ({ tap }) => <ResourceLink name={resourceName("taps", tap)} /> },
  {
    header: "Progress",
    width: 125,
    cell: ({ phase }) => <StateBadge look={LOOKS[phase]}>{enumLabel(EnablingPhase, phase)}</StateBadge>,
  },
  {
    header: "Records",
    width: 85,
    align: "end",
    cell: ({ run, recordCount }) => (run ? formatCount(recordCount) : "—"),
  },
  { header: "Note", wrap: true, cell: ({ message }) => message },
];

/** Where each tap stands in the enabling of its label. */
export function EnablingSteps({ steps }: { steps: readonly EnablingStep[] }) {
  return (
    <DataTable
      label="Progress of each tap"
      rows={steps}
      columns={COLUMNS}
      rowKey={({ tapId }) => tapId}
      empty={<EmptyState title="No tap that you may see" />}
    />
  );
}
