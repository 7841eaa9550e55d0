import { Download, FileBox, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { ArtifactService, type ArtifactVersion } from "@proto/artifact_pb";
import { call, download, lastPart, parentOf, stream, useAction, usePaged } from "@/api";
import { assetInPath, paths } from "@/app/paths";
import {
  Badge,
  Button,
  ConfirmDialog,
  CopyButton,
  DataTable,
  EmptyState,
  formatBytes,
  IconButton,
  Page,
  RelativeTime,
  ResourceLink,
  type TableColumn,
} from "@/ui";
import { FavoriteButton } from "../governance/FavoriteButton";

const LIST = "/flows?tab=artifacts";
const EXTENSIONS: Record<string, string> = { text: "txt", json: "json", pickle: "pkl", parquet: "parquet" };

async function save({ name, version, format }: ArtifactVersion): Promise<void> {
  const request = { name: parentOf(name), version };
  const parts = [];
  for await (const { data } of stream(ArtifactService.method.downloadArtifact, request)) parts.push(data);
  const extension = EXTENSIONS[format.split(".").at(-1) ?? ""] ?? "bin";
  download(`${lastPart(request.name)}-${version}.${extension}`, parts);
}

const COLUMNS: TableColumn<ArtifactVersion>[] = [
  { header: "Version", width: 80, cell: ({ version }) => <strong>{version}</strong> },
  { header: "Published", width: 130, cell: ({ createTime }) => <RelativeTime time={createTime} /> },
  {
    header: "By",
    cell: ({ sourceFlow, sourceRun }) => (
      <span className="row">
        <ResourceLink name={sourceFlow}>{lastPart(sourceFlow)}</ResourceLink>
        {sourceRun && <Link to={paths.run(sourceRun)}>#{lastPart(sourceRun)}</Link>}
      </span>
    ),
  },
  {
    header: "Metadata",
    wrap: true,
    cell: ({ metadata }) => (
      <span className="row wrap">
        {Object.entries(metadata).map(([key, value]) => (
          <Badge key={key} title={value}>
            {key}: {value}
          </Badge>
        ))}
      </span>
    ),
  },
  { header: "Format", width: 130, cell: ({ format }) => <code>{format}</code> },
  { header: "Size", width: 90, align: "end", cell: ({ sizeBytes }) => formatBytes(sizeBytes) },
  {
    header: "SHA-256",
    width: 135,
    cell: ({ sha256 }) => (
      <span className="row">
        <code title={sha256}>{sha256.slice(0, 8)}</code>
        <CopyButton text={sha256} label="Copy the checksum" />
      </span>
    ),
  },
];

export function ArtifactPage() {
  const { fullName = "" } = useParams();
  const name = assetInPath("artifacts", fullName);
  const navigate = useNavigate();
  const list = usePaged(
    ArtifactService.method.listArtifactVersions,
    { parent: name },
    (page) => page.artifactVersions,
  );
  const saving = useAction(save, { readOnly: true });
  const [doomed, setDoomed] = useState<ArtifactVersion | "all">();
  const close = () => setDoomed(undefined);

  const actions: TableColumn<ArtifactVersion> = {
    header: "Actions",
    hideHeader: true,
    width: 88,
    cell: (row) => (
      <span className="row">
        <IconButton
          size="small"
          icon={Download}
          label={`Download version ${row.version}`}
          busy={saving.isPending && saving.variables.name === row.name}
          onClick={() => saving.mutate(row)}
        />
        {row !== list.items[0] && (
          <IconButton
            size="small"
            icon={Trash2}
            label={`Delete version ${row.version}`}
            onClick={() => setDoomed(row)}
          />
        )}
      </span>
    ),
  };

  async function removeAll() {
    await call(ArtifactService.method.deleteArtifact, { name });
    await navigate(LIST);
  }

  return (
    <Page
      title={fullName}
      icon={FileBox}
      crumbs={[{ label: "Artifacts", to: LIST }]}
      fill
      actions={
        list.items.length > 0 && (
          <>
            <FavoriteButton object={name} />
            <Button icon={Trash2} onClick={() => setDoomed("all")}>
              Delete
            </Button>
          </>
        )
      }
    >
      <DataTable
        label="Versions"
        fill
        list={list}
        columns={[...COLUMNS, actions]}
        rowKey={(row) => row.name}
        empty={<EmptyState icon={FileBox} title="No versions" />}
      />
      {doomed === "all" && (
        <ConfirmDialog
          title={`Delete ${fullName}?`}
          description="The files of all its versions are deleted."
          submitLabel="Delete"
          onSubmit={removeAll}
          onClose={close}
        />
      )}
      {doomed && doomed !== "all" && (
        <ConfirmDialog
          title={`Delete version ${doomed.version}?`}
          description="Its file is deleted, and its number is not used again."
          submitLabel="Delete"
          onSubmit={() => call(ArtifactService.method.deleteArtifactVersion, { name: doomed.name })}
          onClose={close}
        />
      )}
    </Page>
  );
}
