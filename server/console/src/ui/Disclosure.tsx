import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Disclosure.module.css";

/** What few people need, folded away under its title. */
export function Disclosure({
  title,
  open,
  children,
}: {
  title: string;
  open?: boolean;
  children: ReactNode;
}) {
  return (
    <details className={styles.disclosure} open={open}>
      <summary>
        <ChevronRight size={14} />
        {title}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
