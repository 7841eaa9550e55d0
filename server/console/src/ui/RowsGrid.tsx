import { useVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { useEffect, useMemo, useRef } from "react";
import type { Row } from "@proto/data_pb";
import { TypeKind, type Column } from "@proto/types_pb";
import frame from "./DataTable.module.css";
import styles from "./RowsGrid.module.css";

const ROW_HEIGHT = 30;
const HEADER_HEIGHT = 46;
const LETTER_WIDTH = 7.6;
const NUMBERS = new Set([
  TypeKind.BYTE,
  TypeKind.SHORT,
  TypeKind.INTEGER,
  TypeKind.LONG,
  TypeKind.FLOAT,
  TypeKind.DOUBLE,
  TypeKind.DECIMAL,
]);

function widthOf(column: Column, place: number, sample: readonly Row[]): number {
  const lengths = sample.map((row) => row.cells[place]?.text?.length ?? 4);
  const letters = Math.max(column.name.length, Math.min(column.dataType.length, 16), ...lengths);
  return Math.round(Math.min(Math.max(letters, 8), 48) * LETTER_WIDTH) + 28;
}

/** The rows of a query or a preview. Only the rows and columns in view are in the page. */
export function RowsGrid({
  label,
  columns,
  rows,
  fill,
}: {
  label: string;
  columns: readonly Column[];
  rows: readonly Row[];
  fill?: boolean;
}) {
  const scroller = useRef<HTMLDivElement>(null);
  const widths = useMemo(() => {
    const sample = rows.slice(0, 50);
    return columns.map((column, place) => widthOf(column, place, sample));
  }, [columns, rows]);
  const shared = { getScrollElement: () => scroller.current, useFlushSync: false };
  const down = useVirtualizer({
    ...shared,
    count: rows.length,
    estimateSize: () => ROW_HEIGHT,
    paddingStart: HEADER_HEIGHT,
    overscan: 10,
  });
  const across = useVirtualizer({
    ...shared,
    horizontal: true,
    count: columns.length,
    estimateSize: (place) => widths[place] ?? 0,
    overscan: 4,
  });
  useEffect(() => across.measure(), [across, widths]);

  const cells = across.getVirtualItems().map(({ index, start, size }) => ({
    index,
    column: columns[index],
    props: {
      "aria-colindex": index + 1,
      style: { left: start, width: size },
      className: clsx(
        styles.cell,
        NUMBERS.has(columns[index]?.type?.kind ?? TypeKind.UNSPECIFIED) && styles.number,
      ),
    },
  }));
  return (
    <div
      ref={scroller}
      className={clsx(frame.scroller, fill && frame.fill)}
      tabIndex={0}
      role="table"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length}
    >
      <div
        role="rowgroup"
        className={styles.sheet}
        style={{ width: across.getTotalSize(), height: down.getTotalSize() }}
      >
        <div role="row" aria-rowindex={1} className={styles.header} style={{ height: HEADER_HEIGHT }}>
          {cells.map(({ index, column, props }) => (
            <div key={index} role="columnheader" title={`${column?.name} ${column?.dataType}`} {...props}>
              <strong className="truncate">{column?.name}</strong>{" "}
              <span className="truncate muted mono">{column?.dataType}</span>
            </div>
          ))}
        </div>
        {down.getVirtualItems().map((row) => (
          <div
            key={row.index}
            role="row"
            aria-rowindex={row.index + 2}
            className={styles.row}
            style={{ top: row.start, height: ROW_HEIGHT }}
          >
            {cells.map(({ index, props }) => {
              const text = rows[row.index]?.cells[index]?.text;
              return (
                <div key={index} role="cell" title={text} {...props}>
                  {text === undefined ? (
                    <i className="muted">null</i>
                  ) : (
                    <span className="truncate">{text}</span>
                  )}
                </div>
              );
            })}
          </div>
        ))}
      </div>
    </div>
  );
}
