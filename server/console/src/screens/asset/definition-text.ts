import type { Asset } from "@proto/asset_pb";
import type { Column, NestedField } from "@proto/types_pb";
import { definitionsOf } from "./Definition";
import { typeText } from "./fields";

function fieldLines(field: Column | NestedField, depth: number): string[] {
  const members = field.type?.fields ?? [];
  const column = field.$typeName === "tarn.v1.Column" ? field : undefined;
  const words = [
    field.name,
    (members.length === 0 && column?.dataType) || typeText(field.type),
    !field.nullable && "not null",
    column?.defaultValue && `default ${column.defaultValue}`,
    field.comment && `-- ${field.comment}`,
  ];
  return [
    "  ".repeat(depth) + words.filter(Boolean).join(" "),
    ...members.flatMap((member) => fieldLines(member, depth + 1)),
  ];
}

/** What the source says of an asset, one fact a line, so that two versions can be compared. */
export function definitionText(asset: Asset): string {
  const table = asset.detail.case === "table" ? asset.detail.value : undefined;
  const facts = {
    name: asset.fullName,
    comment: asset.comment,
    owner: asset.owner,
    type: table?.tableType,
    format: table?.dataSourceFormat,
    location: asset.storageLocation,
    "primary key": table?.primaryKey.join(", "),
    "foreign keys": table?.foreignKeys
      .map((key) => `${key.columns.join(", ")} → ${key.parentTable?.table ?? "(hidden)"}`)
      .join("; "),
    "partitioned by": table?.partitioning
      .map(({ column, transform }) => `${column} ${transform}`.trim())
      .join(", "),
    partitions: asset.detail.case === "topic" && asset.detail.value.partitionCount,
  };
  const section = (title: string, lines: string[]) => (lines.length ? [`${title}:`, ...lines] : []);
  return [
    ...Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : [])),
    ...section(
      "columns",
      asset.columns.flatMap((column) => fieldLines(column, 1)),
    ),
    ...section(
      "properties",
      Object.entries(asset.properties)
        .map(([key, value]) => `  ${key} = ${value}`)
        .sort(),
    ),
    ...definitionsOf(asset).flatMap(({ title, text }) => section(title, [text])),
    "",
  ].join("\n");
}
