import clsx from "clsx";
import { ChevronRight, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import styles from "./Page.module.css";

export interface Crumb {
  label: string;
  to: string;
}

interface PageProps {
  title: string;
  icon?: LucideIcon;
  /** The pages above this one. */
  crumbs?: Crumb[];
  /** Beside the title. */
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** Keeps to the window's height, so that a child with `fill` scrolls by itself. */
  fill?: boolean;
  /** For forms and reading. */
  narrow?: boolean;
  children?: ReactNode;
}

export function Page({
  title,
  icon: Icon,
  crumbs,
  badges,
  description,
  actions,
  fill,
  narrow,
  children,
}: PageProps) {
  return (
    <div className={clsx(styles.page, fill && styles.fill, narrow && styles.narrow)}>
      <title>{`${title} · Tarn`}</title>
      <header className={styles.header}>
        {crumbs && crumbs.length > 0 && (
          <nav aria-label="Breadcrumbs" className={styles.crumbs}>
            {crumbs.map(({ label, to }) => (
              <span key={to}>
                <Link to={to} className="truncate">
                  {label}
                </Link>
                <ChevronRight size={12} />
              </span>
            ))}
          </nav>
        )}
        <div className={styles.titleRow}>
          <div className={styles.title}>
            {Icon && <Icon size={20} className={styles.icon} />}
            <h1>{title}</h1>
            {badges}
          </div>
          {actions && <div className="row wrap">{actions}</div>}
        </div>
        {description && <div className={styles.description}>{description}</div>}
      </header>
      {children}
    </div>
  );
}
