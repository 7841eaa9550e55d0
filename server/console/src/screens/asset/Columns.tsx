import { ChevronDown, ChevronRight, Columns3, KeyRound, Link2, Pencil, Tag, Waypoints } from "lucide-react";
import { useMemo, useState } from "react";
import { useNavigate } from "react-router";
import type { Annotations } from "@proto/annotation_pb";
import type { Asset } from "@proto/asset_pb";
import { TagService } from "@proto/tag_pb";
import type { Column } from "@proto/types_pb";
import { useAll } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  DataTable,
  EmptyState,
  IconButton,
  Menu,
  SearchField,
  toggled,
  useParam,
  type TableColumn,
} from "@/ui";
import { DescriptionDialog } from "../governance/Description";
import { TagBadges } from "../governance/TagBadges";
import { TagsDialog } from "../governance/TagDialogs";
import styles from "./asset.module.css";
import { fieldRows, typeText, type FieldRow } from "./fields";

const FILTER_FROM = 12;

export function Columns({ asset, annotations }: { asset: Asset; annotations?: Annotations }) {
  const navigate = useNavigate();
  const [filter, setFilter] = useParam("filter");
  const [open, setOpen] = useState(new Set<string>());
  const [editing, setEditing] = useState<{ what: "description" | "tags"; column: Column }>();
  const tags = useAll(TagService.method.listObjectTags, { name: asset.name }, (page) => page.tags);
  const rows = useMemo(() => fieldRows(asset.columns, open, filter), [asset, open, filter]);
  const descriptions = useMemo(
    () => new Map(Object.entries(annotations?.columnDescriptions ?? {})),
    [annotations],
  );
  const tagsOf = (column: Column) => tags.items.filter((tag) => tag.column === column.name);
  const foreignKeys = asset.detail.case === "table" ? asset.detail.value.foreignKeys : [];
  const isNested = asset.columns.some(({ type }) => type?.fields.length);

  const columns: TableColumn<FieldRow>[] = [
    {
      header: "Name",
      width: "27%",
      cell: ({ key, depth, field, column, isOpen }) => {
        const foreignKey = column && foreignKeys.find((it) => it.columns.includes(column.name));
        return (
          <span
            className={styles.field}
            style={{ paddingLeft: depth * 16 + (isNested && isOpen === undefined ? 26 : 0) }}
          >
            {isOpen !== undefined && (
              <IconButton
                size="small"
                icon={isOpen ? ChevronDown : ChevronRight}
                label={`Fields of ${field.name}`}
                aria-expanded={isOpen}
                onClick={() => setOpen(toggled(open, key))}
              />
            )}
            <span className="truncate" title={field.name}>
              {field.name}
            </span>
            {column?.primaryKey && (
              <span role="img" aria-label="Primary key" title="Primary key">
                <KeyRound size={13} />
              </span>
            )}
            {foreignKey && (
              <span
                role="img"
                aria-label="Foreign key"
                title={`Refers to ${foreignKey.parentTable?.table ?? "a hidden table"}`}
              >
                <Link2 size={13} />
              </span>
            )}
            {column?.partitionIndex !== undefined && <Badge>Partition</Badge>}
          </span>
        );
      },
    },
    {
      header: "Type",
      width: "24%",
      cell: ({ field, column, isOpen }) => (
        <span
          title={[column?.dataType, column?.defaultValue && `default ${column.defaultValue}`]
            .filter(Boolean)
            .join(" ")}
        >
          <code>{(isOpen === undefined && column?.dataType) || typeText(field.type)}</code>{" "}
          {!field.nullable && <span className={styles.required}>not null</span>}
        </span>
      ),
    },
    {
      header: "Description",
      wrap: true,
      cell: ({ field, column }) => (
        <div className="row wrap">
          <span className={styles.clamped}>{(column && descriptions.get(column.name)) || field.comment}</span>
          {column && <TagBadges tags={tagsOf(column).map(({ tag }) => tag)} most={3} />}
        </div>
      ),
    },
    {
      header: "Actions",
      hideHeader: true,
      width: 50,
      cell: ({ column }) =>
        column && (
          <Menu
            label={`Actions for ${column.name}`}
            items={[
              annotations && {
                label: "Edit description",
                icon: Pencil,
                onSelect: () => setEditing({ what: "description", column }),
              },
              {
                label: "Edit tags",
                icon: Tag,
                disabled: tags.isLoading,
                onSelect: () => setEditing({ what: "tags", column }),
              },
              annotations && {
                label: "Trace lineage",
                icon: Waypoints,
                onSelect: () => void navigate(paths.lineage(asset.name, column.name)),
              },
            ]}
          />
        ),
    },
  ];
  const close = () => setEditing(undefined);
  const nothing = asset.columnsOmitted ? "The columns were not read" : "The source gives no columns";
  return (
    <>
      {(filter || isNested || asset.columns.length >= FILTER_FROM) && (
        <SearchField label="Filter columns" value={filter} onChange={setFilter} />
      )}
      <DataTable
        label="Columns"
        fill
        columns={columns}
        rows={rows}
        rowKey={({ key }) => key}
        empty={
          <EmptyState icon={Columns3} title={filter ? `No column has “${filter}” in its name` : nothing} />
        }
      />
      {editing?.what === "description" && annotations && (
        <DescriptionDialog
          annotations={annotations}
          column={editing.column.name}
          comment={editing.column.comment}
          onClose={close}
        />
      )}
      {editing?.what === "tags" && (
        <TagsDialog
          target={{ object: asset.name, column: editing.column.name }}
          applied={tagsOf(editing.column)}
          onClose={close}
        />
      )}
    </>
  );
}
