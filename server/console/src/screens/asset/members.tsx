import { ArrowUp, File, Folder, Layers } from "lucide-react";
import { Link } from "react-router";
import type { FileEntry, ModelVersion, Partition } from "@proto/asset_pb";
import { AssetService } from "@proto/asset_service_pb";
import { usePaged } from "@/api";
import { withQuery } from "@/app/paths";
import {
  Badge,
  DataTable,
  EmptyState,
  formatBytes,
  LinkButton,
  RelativeTime,
  sentenceCase,
  useParam,
  type TableColumn,
} from "@/ui";

const levelsOf = (path: string) => path.split("/").filter(Boolean);
const folderLink = (levels: string[]) => withQuery(".", { tab: "files", path: levels.join("/") });

const FILE_COLUMNS: TableColumn<FileEntry>[] = [
  {
    header: "Name",
    cell: ({ path, folder }) => {
      const levels = levelsOf(path);
      return (
        <span className="row">
          {folder ? (
            <>
              <Folder className="muted" />
              <Link to={folderLink(levels)}>{levels.at(-1)}</Link>
            </>
          ) : (
            <>
              <File className="muted" />
              {levels.at(-1)}
            </>
          )}
        </span>
      );
    },
  },
  {
    header: "Size",
    width: 110,
    align: "end",
    cell: ({ folder, sizeBytes }) => !folder && formatBytes(sizeBytes),
  },
  { header: "Updated", width: 150, cell: ({ updateTime }) => <RelativeTime time={updateTime} /> },
];

export function Files({ fileset }: { fileset: string }) {
  const [path] = useParam("path");
  const files = usePaged(AssetService.method.listFiles, { parent: fileset, path }, (page) => page.files);
  return (
    <>
      {path && (
        <div className="row">
          <LinkButton size="small" icon={ArrowUp} to={folderLink(levelsOf(path).slice(0, -1))}>
            Up
          </LinkButton>
          <code className="truncate">{path}</code>
        </div>
      )}
      <DataTable
        label="Files"
        fill
        columns={FILE_COLUMNS}
        list={files}
        rowKey={(file) => file.path}
        empty={<EmptyState icon={Folder} title="This folder is empty" />}
      />
    </>
  );
}

const VERSION_COLUMNS: TableColumn<ModelVersion>[] = [
  {
    header: "Version",
    cell: ({ version, aliases }) => (
      <span className="row">
        <strong>{String(version)}</strong>
        {aliases.map((alias) => (
          <Badge key={alias} tone="accent">
            {alias}
          </Badge>
        ))}
      </span>
    ),
  },
  { header: "Location", cell: ({ uri }) => <code title={uri}>{uri}</code> },
  { header: "Comment", cell: ({ comment }) => <span className="muted">{comment}</span> },
  { header: "Status", width: 90, cell: ({ status }) => sentenceCase(status) },
  { header: "Created", width: 130, cell: ({ createTime }) => <RelativeTime time={createTime} /> },
];

export function ModelVersions({ model }: { model: string }) {
  const versions = usePaged(
    AssetService.method.listModelVersions,
    { parent: model },
    (page) => page.modelVersions,
  );
  return (
    <DataTable
      label="Versions"
      fill
      columns={VERSION_COLUMNS}
      list={versions}
      rowKey={({ name }) => name}
      empty={<EmptyState icon={Layers} title="This model has no versions" />}
    />
  );
}

const PARTITION_COLUMNS: TableColumn<Partition>[] = [
  { header: "Partition", cell: ({ name }) => <code>{name}</code> },
  {
    header: "Location",
    cell: ({ storageLocation }) => (
      <span className="muted" title={storageLocation}>
        {storageLocation}
      </span>
    ),
  },
];

export function Partitions({ table }: { table: string }) {
  const partitions = usePaged(
    AssetService.method.listPartitions,
    { parent: table },
    (page) => page.partitions,
  );
  return (
    <DataTable
      label="Partitions"
      fill
      columns={PARTITION_COLUMNS}
      list={partitions}
      rowKey={({ name }) => name}
      empty={<EmptyState icon={Layers} title="This table has no partitions" />}
    />
  );
}
