import { CircleCheck } from "lucide-react";
import { PipelineService, type Pipeline, type RejectedRow } from "@proto/pipeline_pb";
import { usePaged } from "@/api";
import { Badge, DataTable, EmptyState, formatCount, plural, type TableColumn } from "@/ui";

const COLUMNS: TableColumn<RejectedRow>[] = [
  { header: "Row", width: 90, cell: ({ number }) => formatCount(number) },
  { header: "Reason", width: "35%", wrap: true, cell: ({ reason }) => reason },
  { header: "Record", wrap: true, cell: ({ record }) => <code>{record}</code> },
];

/** The sample of rows that a pipeline's newest run rejected. */
export function RejectedRows({ pipeline }: { pipeline: Pipeline }) {
  const request = pipeline.lastRun && { parent: pipeline.name };
  const list = usePaged(PipelineService.method.listRejectedRows, request, (page) => page.rejectedRows);
  const { totalRejected = 0n, reasonCounts = {} } = list.firstPage ?? {};
  return (
    <>
      {totalRejected > 0 && (
        <div className="row wrap">
          <span>The last run rejected {plural(totalRejected, "row")}.</span>
          {Object.entries<bigint>(reasonCounts).map(([reason, count]) => (
            <Badge key={reason} tone="warning" title={reason}>
              {formatCount(count)} × {reason}
            </Badge>
          ))}
        </div>
      )}
      <DataTable
        label="Rejected rows"
        list={list}
        columns={COLUMNS}
        rowKey={({ number }) => String(number)}
        empty={
          <EmptyState icon={CircleCheck} title="No rejected rows">
            Those of the last run that do not fit a field or break a rule appear here.
          </EmptyState>
        }
      />
    </>
  );
}
