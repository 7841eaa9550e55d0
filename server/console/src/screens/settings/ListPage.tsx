import { Pencil, Plus, Trash2, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { lastPart, type List } from "@/api";
import {
  Button,
  ConfirmDialog,
  DataTable,
  EmptyState,
  Menu,
  Page,
  type MenuItem,
  type TableColumn,
} from "@/ui";
import { useNameFilter } from "@/ui/NameFilter";
import { useDialog } from "@/ui/use-dialog";

interface Resource {
  name: string;
  comment: string;
  etag: string;
}

/** Creates a resource, or with `saved` changes it. */
export interface EditorProps<Row> {
  saved?: Row;
  onClose: () => void;
}

export const COMMENT: TableColumn<Resource> = {
  header: "Comment",
  cell: ({ comment }) => (
    <span className="muted" title={comment}>
      {comment}
    </span>
  ),
};

interface ListPageProps<Row> {
  title: string;
  /** One row, as it is written within a sentence. */
  noun: string;
  icon: LucideIcon;
  description: string;
  /** How to begin, while there are no rows. */
  advice: string;
  list: List<Row>;
  columns: TableColumn<Row>[];
  Editor: (props: EditorProps<Row>) => ReactNode;
  /** The rows cannot be changed once they are made. */
  fixed?: boolean;
  moreActions?: (row: Row, dialog: ReturnType<typeof useDialog>) => (MenuItem | false)[];
  /** What goes with a row that is deleted. */
  consequence: string;
  onDelete: (request: { name: string; etag: string }) => Promise<unknown>;
}

/** A list of what people define by name, with the ways to add, change and delete one. */
export function ListPage<Row extends Resource>(props: ListPageProps<Row>) {
  const { title, noun, icon, list, Editor } = props;
  const dialog = useDialog();
  const filter = useNameFilter("Filter", list.items, ({ name, comment }) => `${lastPart(name)} ${comment}`);

  function actions(row: Row) {
    const { name, etag } = row;
    const remove = (
      <ConfirmDialog
        title={`Delete ${lastPart(name)}?`}
        description={props.consequence}
        submitLabel={`Delete ${noun}`}
        success={`Deleted ${lastPart(name)}`}
        onSubmit={() => props.onDelete({ name, etag })}
        onClose={dialog.close}
      />
    );
    const edit = () => dialog.show(<Editor saved={row} onClose={dialog.close} />);
    return (
      <Menu
        label={`Actions for ${lastPart(name)}`}
        items={[
          !props.fixed && { label: "Edit", icon: Pencil, onSelect: edit },
          ...(props.moreActions?.(row, dialog) ?? []),
          { label: "Delete", icon: Trash2, danger: true, onSelect: () => dialog.show(remove) },
        ]}
      />
    );
  }

  return (
    <Page
      fill
      title={title}
      description={props.description}
      actions={
        <>
          {filter.field}
          <Button
            variant="primary"
            icon={Plus}
            onClick={() => dialog.show(<Editor onClose={dialog.close} />)}
          >
            New {noun}
          </Button>
        </>
      }
    >
      <DataTable
        fill
        label={title}
        list={list}
        rows={filter.rows}
        rowKey={({ name }) => name}
        columns={[...props.columns, { header: "Actions", hideHeader: true, width: 52, cell: actions }]}
        empty={
          filter.noMatch || (
            <EmptyState icon={icon} title={`There is no ${noun} yet`}>
              {props.advice}
            </EmptyState>
          )
        }
      />
      {dialog.shown}
    </Page>
  );
}
