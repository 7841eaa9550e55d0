import { FileBox } from "lucide-react";
import { ArtifactService, type Artifact } from "@proto/artifact_pb";
import { LineageDirection, LineageService } from "@proto/lineage_pb";
import { parent, useAll, useRpc, type List } from "@/api";
import {
  DataTable,
  EmptyState,
  formatBytes,
  formatCount,
  RelativeTime,
  ResourceLink,
  type TableColumn,
} from "@/ui";

const COLUMNS: TableColumn<Artifact>[] = [
  { header: "Artifact", cell: ({ name }) => <ResourceLink name={name} /> },
  {
    header: "Published by",
    cell: ({ latestVersion }) => <ResourceLink name={latestVersion?.sourceFlow ?? ""} />,
  },
  { header: "Format", width: 130, cell: ({ latestVersion }) => <code>{latestVersion?.format}</code> },
  {
    header: "Newest",
    width: 140,
    cell: ({ latestVersion }) => <RelativeTime time={latestVersion?.createTime} />,
  },
  { header: "Versions", width: 90, align: "end", cell: ({ versionCount }) => formatCount(versionCount) },
  {
    header: "Size",
    width: 100,
    align: "end",
    cell: ({ latestVersion }) => formatBytes(latestVersion?.sizeBytes ?? 0),
  },
];

export function ArtifactsTable({ list }: { list: List<Artifact> }) {
  return (
    <DataTable
      label="Artifacts"
      fill
      list={list}
      columns={COLUMNS}
      rowKey={({ name }) => name}
      empty={
        <EmptyState icon={FileBox} title="No artifacts yet">
          A Python node publishes one with <code>flow.publish("name", value)</code>.
        </EmptyState>
      }
    />
  );
}

/** Lineage also knows those whose newest version another flow has published. */
export function FlowArtifacts({ flow }: { flow: string }) {
  const list = useAll(ArtifactService.method.listArtifacts, { parent }, (page) => page.artifacts);
  const lineage = useRpc(LineageService.method.getLineage, {
    name: flow,
    direction: LineageDirection.DOWNSTREAM,
    depth: 1,
  });
  const written = new Set(lineage.data?.nodes.map(({ asset }) => asset?.name));
  const items = list.items.filter(
    ({ name, latestVersion }) => written.has(name) || latestVersion?.sourceFlow === flow,
  );
  return <ArtifactsTable list={{ ...list, items }} />;
}
