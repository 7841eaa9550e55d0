import { useState, type ReactNode } from "react";
import { Button, formatCount } from "@/ui";
import styles from "./lineage.module.css";

const STEP = 30;

interface EntriesProps<Entry> {
  label: string;
  entries: readonly Entry[];
  children: (entry: Entry) => ReactNode;
}

/** A list in the side panel. A long one is shown a part at a time. */
export function Entries<Entry>({ label, entries, children }: EntriesProps<Entry>) {
  const [shown, setShown] = useState(STEP);
  return (
    <div>
      <ul className={styles.entries} aria-label={label}>
        {entries.slice(0, shown).map((entry, place) => (
          <li key={place}>{children(entry)}</li>
        ))}
      </ul>
      {entries.length > shown && (
        <Button size="small" onClick={() => setShown(shown * 3)}>
          Show more of {formatCount(entries.length)}
        </Button>
      )}
    </div>
  );
}
