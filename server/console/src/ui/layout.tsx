import clsx from "clsx";
import { useId, type ReactNode } from "react";
import { Link } from "react-router";
import { CopyButton } from "./Button";
import styles from "./layout.module.css";

interface CardProps {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list that reaches the edges. */
  flush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, actions, flush, className, children }: CardProps) {
  const id = useId();
  return (
    <section className={clsx(styles.card, className)} aria-labelledby={title ? id : undefined}>
      {title && (
        <div className={styles.cardHeader}>
          <h2 id={id}>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      <div className={flush ? styles.flush : styles.cardBody}>{children}</div>
    </section>
  );
}

/** A heading and what belongs under it, without a frame. */
export function Section({
  title,
  actions,
  children,
}: Pick<CardProps, "actions" | "children"> & { title: string }) {
  const id = useId();
  return (
    <section className="stack tight" aria-labelledby={id}>
      <div className="row">
        <h2 id={id} className="grow">
          {title}
        </h2>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Names and their values. An entry without a value is left out. */
export function Facts({ entries }: { entries: [name: string, value: ReactNode][] }) {
  const given = entries.filter(([, value]) => Boolean(value) || value === 0);
  return (
    <dl className={styles.facts}>
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Keys and their values, in the order of the keys. */
export function PropertyList({ properties }: { properties: Record<string, string> }) {
  const entries = Object.entries(properties).sort(([a], [b]) => a.localeCompare(b));
  return <Facts entries={entries.map(([key, value]) => [key, <code>{value}</code>])} />;
}

/** A strip of `Stat`s. */
export function Stats({ children }: { children: ReactNode }) {
  return <div className={styles.stats}>{children}</div>;
}

export function Stat({ label, value, to }: { label: string; value: ReactNode; to?: string }) {
  const content = (
    <>
      <span className="muted small">{label}</span> <strong>{value}</strong>
    </>
  );
  return to ? (
    <Link to={to} className={styles.stat}>
      {content}
    </Link>
  ) : (
    <div className={styles.stat}>{content}</div>
  );
}

/** Without `value`, the work's size is not known. */
export function Progress({ label, value, max }: { label: string; value?: number; max?: number }) {
  return <progress className={styles.progress} aria-label={label} value={value} max={max} />;
}

/** Plain text in a fixed-width font, such as a log or a command. */
export function CodeBlock({ label, children }: { label: string; children: string }) {
  return (
    <div className={styles.code}>
      <pre tabIndex={0} role="group" aria-label={label}>
        {children}
      </pre>
      <CopyButton text={children} />
    </div>
  );
}
