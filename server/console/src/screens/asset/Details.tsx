import type { ReactNode } from "react";
import type { Annotations } from "@proto/annotation_pb";
import type { Asset, ForeignKey } from "@proto/asset_pb";
import type { ManagedTable } from "@proto/table_pb";
import { assetName, fullNameOf } from "@/api";
import {
  Card,
  Facts,
  formatBytes,
  formatCount,
  PropertyList,
  RelativeTime,
  ResourceLink,
  sentenceCase,
} from "@/ui";
import styles from "./asset.module.css";
import { Links } from "./Links";

type Entry = [string, ReactNode];

const code = (text: string | undefined) => text && <code>{text}</code>;

export function resourceLinks(names: readonly string[]): ReactNode {
  const given = names.filter(Boolean);
  return (
    given.length > 0 &&
    given.map((name) => (
      <div key={name}>
        <ResourceLink name={name} />
      </div>
    ))
  );
}

function foreignKey({ name, columns, parentTable: to }: ForeignKey, asset: Asset): ReactNode {
  const schema = to?.schemaPath.length ? to.schemaPath : asset.schemaPath;
  // Another catalog goes by the source's name for it, which need not be Tarn's.
  const target =
    to && !to.catalog ? (
      <ResourceLink name={assetName("tables", [asset.catalog, ...schema, to.table])}>{to.table}</ResourceLink>
    ) : (
      (to?.table ?? "a hidden table")
    );
  return (
    <div key={`${name} ${columns.join()}`}>
      <code>{columns.join(", ")}</code> → {target}
    </div>
  );
}

function entriesOfKind(asset: Asset): Entry[] {
  const { detail } = asset;
  switch (detail.case) {
    case "table": {
      const { primaryKey, foreignKeys, partitioning, hive, iceberg } = detail.value;
      return [
        ["Primary key", code(primaryKey.join(", "))],
        ["Foreign keys", foreignKeys.length > 0 && foreignKeys.map((key) => foreignKey(key, asset))],
        [
          "Partitioned by",
          code(
            partitioning
              .map(({ column, transform }) => (transform ? `${transform}(${column})` : column))
              .join(", "),
          ),
        ],
        ["SerDe", code(hive?.serde)],
        ["Format version", iceberg?.formatVersion],
        ["Snapshot", code(iceberg?.currentSnapshotId?.toString())],
        ["Metadata file", code(iceberg?.metadataLocation)],
      ];
    }
    case "topic":
      return [
        ["Partitions", detail.value.partitionCount],
        ["Replicas", detail.value.replicationFactor],
      ];
    case "fileset":
      return [["Type", detail.value.external ? "External" : "Managed"]];
    case "volume":
      return [["Type", sentenceCase(detail.value.volumeType)]];
    case "function":
      return [["Language", detail.value.language || detail.value.routineBody]];
    default:
      return [];
  }
}

function entriesOfManaged({
  version,
  rowCount,
  sizeBytes,
  sourceFlow,
  sourceRun,
  consumerFlows,
}: ManagedTable): Entry[] {
  return [
    ["Version", version?.toString()],
    ["Rows", rowCount !== undefined && formatCount(rowCount)],
    ["Size", sizeBytes !== undefined && formatBytes(sizeBytes)],
    ["Written by", resourceLinks([sourceFlow])],
    ["In run", resourceLinks([sourceRun])],
    ["Read by", resourceLinks(consumerFlows)],
  ];
}

export function Details({
  name,
  asset,
  managed,
  annotations,
}: {
  name: string;
  asset?: Asset;
  managed?: ManagedTable;
  annotations?: Annotations;
}) {
  const properties = asset?.properties ?? {};
  const entries: Entry[] = [
    ["Full name", code(asset?.fullName ?? fullNameOf(name))],
    ["Source’s comment", asset?.comment ?? annotations?.comment],
    ["Source’s owner", asset?.owner],
    ...(managed ? entriesOfManaged(managed) : []),
    ...(asset ? entriesOfKind(asset) : []),
    ["Location", code(asset?.storageLocation)],
    ["Created", asset?.createTime && <RelativeTime time={asset.createTime} />],
    ["Updated", asset?.updateTime && <RelativeTime time={asset.updateTime} />],
    ["Last confirmed", asset?.index?.observeTime && <RelativeTime time={asset.index.observeTime} />],
  ];
  return (
    <div className={styles.details}>
      <Card title="About">
        <Facts entries={entries} />
      </Card>
      <div className="stack">
        {annotations && <Links annotations={annotations} indexed={asset?.index?.externalLinks ?? []} />}
        <Card title="Properties">
          {Object.keys(properties).length ? (
            <PropertyList properties={properties} />
          ) : (
            <p className="muted">The source gives none.</p>
          )}
        </Card>
      </div>
    </div>
  );
}
