import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import styles from "./Disclosure.module.css";

interface DisclosureProps {
  title: string;
  /** Unfolds it, as for an error inside. It does not fold again while that is mended. */
  wanted?: boolean;
  children: ReactNode;
}

/** What few people need, folded away under its title. */
export function Disclosure({ title, wanted = false, children }: DisclosureProps) {
  const [wasWanted, setWasWanted] = useState(wanted);
  if (wanted && !wasWanted) setWasWanted(true);
  return (
    <details className={styles.disclosure} open={wasWanted}>
      <summary>
        <ChevronRight size={14} />
        {title}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
