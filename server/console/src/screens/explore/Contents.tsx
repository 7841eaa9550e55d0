import { SearchX, Tag } from "lucide-react";
import { useMemo, useState, type ReactNode } from "react";
import { lastPart, type List } from "@/api";
import {
  Button,
  DataTable,
  EmptyState,
  formatCount,
  plural,
  SearchField,
  useParam,
  type TableColumn,
} from "@/ui";
import { BulkTagsDialog } from "../governance/TagDialogs";

/** A filter has to look through every page, so it asks for the largest. */
export function usePageSize(): number {
  return useParam("filter")[0] ? 1000 : 100;
}

interface ContentsProps<Row> {
  noun: "schema" | "asset";
  list: List<Row>;
  columns: (TableColumn<Row> | false)[];
  /** At the end of the toolbar. */
  tools?: ReactNode;
  empty: ReactNode;
}

/** What a catalog or a schema holds: a table that can be filtered, and whose rows can be tagged together. */
export function Contents<Row extends { name: string }>({
  noun,
  list,
  columns,
  tools,
  empty,
}: ContentsProps<Row>) {
  const [filter, setFilter] = useParam("filter");
  const [selected, setSelected] = useState(new Set<string>());
  const [isTagging, setTagging] = useState(false);
  const rows = useMemo(() => {
    const wanted = filter.toLowerCase();
    return wanted
      ? list.items.filter(({ name }) => lastPart(name).toLowerCase().includes(wanted))
      : list.items;
  }, [list.items, filter]);
  const read = list.hasMore ? `${formatCount(list.items.length)}+ ${noun}s` : plural(list.items.length, noun);
  return (
    <>
      <div className="row wrap">
        <SearchField label={`Filter ${noun}s`} value={filter} onChange={setFilter} />
        {selected.size > 0 ? (
          <>
            <Button icon={Tag} onClick={() => setTagging(true)}>
              Tag {formatCount(selected.size)} selected
            </Button>
            <Button variant="ghost" onClick={() => setSelected(new Set())}>
              Clear
            </Button>
          </>
        ) : (
          list.items.length > 0 && (
            <span className="muted small numeric">
              {filter ? `${formatCount(rows.length)} of ${read}` : read}
            </span>
          )
        )}
        <div className="row push">{tools}</div>
      </div>
      <DataTable
        label={noun === "schema" ? "Schemas" : "Assets"}
        fill
        columns={columns}
        list={list}
        rows={rows}
        rowKey={({ name }) => name}
        selection={{ keys: selected, onChange: setSelected, labelOf: ({ name }) => lastPart(name) }}
        empty={
          filter ? <EmptyState icon={SearchX} title={`No ${noun} has “${filter}” in its name`} /> : empty
        }
      />
      {isTagging && (
        <BulkTagsDialog
          objects={[...selected]}
          noun={noun}
          onDone={() => setSelected(new Set())}
          onClose={() => setTagging(false)}
        />
      )}
    </>
  );
}
