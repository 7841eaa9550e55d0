import clsx from "clsx";
import { CircleDashed, LoaderCircle, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import styles from "./Badge.module.css";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  /** Gives the badge a button that takes it away. */
  remove?: { label: string; onClick: () => void };
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, title, remove, children }: BadgeProps) {
  return (
    <span className={clsx(styles.badge, styles[tone])} title={title}>
      {Icon && <Icon size={12} className={clsx(Icon === LoaderCircle && "spin")} />}
      <span className="truncate">{children}</span>
      {remove && (
        <button type="button" className={styles.remove} aria-label={remove.label} onClick={remove.onClick}>
          <X size={12} />
        </button>
      )}
    </span>
  );
}

export type StateLook = [Tone, LucideIcon];

/** Where some work stands. Without a look, it has yet to begin. */
export function StateBadge({ look, children }: { look: StateLook | undefined; children: string }) {
  const [tone, icon] = look ?? ["neutral", CircleDashed];
  return (
    <Badge tone={tone} icon={icon}>
      {children}
    </Badge>
  );
}
