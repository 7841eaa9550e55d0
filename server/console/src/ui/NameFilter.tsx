import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { SearchField } from "./fields";
import { EmptyState } from "./states";
import { useParam } from "./url-state";

interface Filtered<Row> {
  field: ReactNode;
  rows: Row[];
  /** The empty state to show if the filter is why there are no rows. */
  noMatch: ReactNode;
}

/** Narrows a list to the rows whose text has what is typed, which is kept in the address. */
export function useNameFilter<Row>(
  label: string,
  all: readonly Row[],
  textOf: (row: Row) => string,
): Filtered<Row> {
  const [typed, setTyped] = useParam("q");
  const wanted = typed.trim().toLowerCase();
  return {
    field: <SearchField label={label} value={typed} onChange={setTyped} />,
    rows: all.filter((row) => textOf(row).toLowerCase().includes(wanted)),
    noMatch: all.length > 0 && <EmptyState icon={SearchX} title={`Nothing matches “${typed}”`} />,
  };
}
