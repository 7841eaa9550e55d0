import clsx from "clsx";
import { X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Badge.module.css";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  spin?: boolean;
  title?: string;
  /** Gives the badge a button that takes it away. */
  remove?: { label: string; onClick: () => void };
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, spin, title, remove, children }: BadgeProps) {
  return (
    <span className={clsx(styles.badge, styles[tone])} title={title}>
      {Icon && <Icon size={12} className={clsx(spin && "spin")} />}
      <span className="truncate">{children}</span>
      {remove && (
        <button type="button" className={styles.remove} aria-label={remove.label} onClick={remove.onClick}>
          <X size={12} />
        </button>
      )}
    </span>
  );
}
