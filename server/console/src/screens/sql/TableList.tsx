import { useVirtualizer } from "@tanstack/react-virtual";
import { Info, Table2 } from "lucide-react";
import { useRef } from "react";
import { Link } from "react-router";
import type { ManagedTable } from "@proto/table_pb";
import { fullNameOf, type List } from "@/api";
import { paths } from "@/app/paths";
import { EmptyState, ErrorNotice, formatCount, KindIcon, Loading, SearchField, useParam } from "@/ui";
import { shortSqlName } from "./sql-names";
import styles from "./sql.module.css";

const ROW_HEIGHT = 30;

/** The managed and virtual tables, for putting their names in a query. */
export function TableList({ list, onPick }: { list: List<ManagedTable>; onPick: (name: string) => void }) {
  const [filter, setFilter] = useParam("table");
  const tables = list.items.filter(({ name }) =>
    fullNameOf(name).toLowerCase().includes(filter.toLowerCase()),
  );
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: tables.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
    useFlushSync: false,
  });
  return (
    <section className={styles.tables} aria-label="Tables">
      <SearchField label="Filter tables" className={styles.filter} value={filter} onChange={setFilter} />
      <div ref={scroller} className={styles.scroller}>
        <ErrorNotice error={list.error} onRetry={list.refetch} />
        {list.isLoading && <Loading />}
        {!list.isLoading && !list.error && tables.length === 0 && (
          <EmptyState icon={Table2} title={filter ? "No table matches" : "No tables yet"}>
            {!filter && "Upload a file, or have a flow or a pipeline write one."}
          </EmptyState>
        )}
        <ul className="plain" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const { name, rowCount } = tables[index] as ManagedTable;
            return (
              <li key={name} style={{ top: start, height: ROW_HEIGHT }}>
                <button
                  type="button"
                  title={`Put ${fullNameOf(name)} in the query`}
                  onClick={() => onPick(name)}
                >
                  <KindIcon name={name} />
                  <span className="grow truncate">{shortSqlName(name)}</span>{" "}
                  <span className="muted small numeric">
                    {rowCount === undefined ? "virtual" : formatCount(rowCount)}
                  </span>
                </button>
                <Link to={paths.asset(name)} aria-label={`Details of ${fullNameOf(name)}`} title="Details">
                  <Info size={14} />
                </Link>
              </li>
            );
          })}
        </ul>
      </div>
    </section>
  );
}
