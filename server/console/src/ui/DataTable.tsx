import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useEffect, useRef, type ReactNode } from "react";
import type { List } from "@/api/hooks";
import styles from "./DataTable.module.css";
import { Checkbox } from "./fields";
import { ErrorNotice } from "./Notice";
import { Loading } from "./states";

export interface TableColumn<Row> {
  header: string;
  hideHeader?: boolean;
  cell: (row: Row) => ReactNode;
  /** Pixels, or a percentage. Columns without one share the rest. */
  width?: number | string;
  align?: "end";
  /** Lets the text take several lines. Otherwise it is cut. */
  wrap?: boolean;
}

interface Selection<Row> {
  keys: ReadonlySet<string>;
  onChange: (keys: Set<string>) => void;
  labelOf: (row: Row) => string;
}

interface DataTableProps<Row> {
  label: string;
  columns: (TableColumn<Row> | false)[];
  /** Where the rows come from. It gives the loading and error states, and more rows near the end. */
  list?: Omit<List<Row>, "items"> & { items: readonly unknown[] };
  /** The default is all of the list's items. */
  rows?: readonly Row[];
  rowKey: (row: Row) => string;
  empty: ReactNode;
  selection?: Selection<Row>;
  /** The key of the row to highlight. */
  current?: string;
  /** Takes the height that a `Page` with `fill` has left. */
  fill?: boolean;
}

const ROW_HEIGHT = 41;
const FLEXIBLE_WIDTH = 120;
const ROWS_AHEAD = 20;

/** A table that keeps only the rows in view in the page, however many there are. */
export function DataTable<Row>(
  props: DataTableProps<Row> & ({ list: List<Row> } | { rows: readonly Row[] }),
) {
  const { label, list, rowKey, empty, selection, current, fill } = props;
  const rows = props.rows ?? (list?.items as readonly Row[]);
  const columns = props.columns.filter((column) => column !== false);
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
    useFlushSync: false,
  });
  const inView = virtualizer.getVirtualItems();
  const last = inView.at(-1);
  const wantsMore = list?.hasMore && (last?.index ?? 0) >= rows.length - ROWS_AHEAD;
  useEffect(() => {
    if (wantsMore) list.loadMore();
  }, [wantsMore, list]);

  const isLoading = list && !list.error && (list.isLoading || wantsMore);
  const minWidth = columns.reduce(
    (sum, { width }) => sum + (typeof width === "number" ? width : FLEXIBLE_WIDTH),
    0,
  );
  return (
    <div
      ref={scroller}
      className={clsx(styles.scroller, fill && styles.fill)}
      tabIndex={rows.length ? 0 : undefined}
      role="group"
      aria-label={`${label}, scrollable`}
    >
      {rows.length > 0 && (
        <table
          className={styles.table}
          style={{ minWidth }}
          aria-label={label}
          aria-rowcount={list?.hasMore ? -1 : rows.length + 1}
        >
          <thead>
            <tr aria-rowindex={1}>
              {selection && (
                <th className={styles.select}>
                  <Checkbox
                    label="Select all that are loaded"
                    hideLabel
                    checked={selection.keys.size > 0 && rows.every((row) => selection.keys.has(rowKey(row)))}
                    onChange={(checked) => selection.onChange(new Set(checked ? rows.map(rowKey) : []))}
                  />
                </th>
              )}
              {columns.map(({ header, hideHeader, width, align }) => (
                <th key={header} scope="col" style={{ width }} className={clsx(align && styles.end)}>
                  <span className={clsx(hideHeader && "visually-hidden")}>{header}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            <Spacer height={inView[0]?.start ?? 0} />
            {inView.map(({ index }) => {
              const row = rows[index] as Row;
              const key = rowKey(row);
              return (
                <tr
                  key={key}
                  ref={virtualizer.measureElement}
                  data-index={index}
                  aria-rowindex={index + 2}
                  className={clsx((key === current || selection?.keys.has(key)) && styles.marked)}
                >
                  {selection && (
                    <td className={styles.select}>
                      <Checkbox
                        label={`Select ${selection.labelOf(row)}`}
                        hideLabel
                        checked={selection.keys.has(key)}
                        onChange={() => selection.onChange(toggled(selection.keys, key))}
                      />
                    </td>
                  )}
                  {columns.map(({ header, cell, align, wrap }) => (
                    <td key={header} className={clsx(align && styles.end, wrap && styles.wrap)}>
                      {cell(row)}
                    </td>
                  ))}
                </tr>
              );
            })}
            <Spacer height={virtualizer.getTotalSize() - (last?.end ?? 0)} />
          </tbody>
        </table>
      )}
      {isLoading && <Loading />}
      {list?.error && (
        <div className={styles.error}>
          <ErrorNotice error={list.error} onRetry={list.refetch} />
        </div>
      )}
      {rows.length === 0 && !isLoading && !list?.error && empty}
    </div>
  );
}

function Spacer({ height }: { height: number }) {
  return height > 0 && <tr aria-hidden style={{ height }} />;
}

/** A copy of the set, with the member added or taken out. */
export function toggled<Member>(set: ReadonlySet<Member>, member: Member): Set<Member> {
  const next = new Set(set);
  if (!next.delete(member)) next.add(member);
  return next;
}
