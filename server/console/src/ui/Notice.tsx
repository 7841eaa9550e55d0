import clsx from "clsx";
import { CircleAlert, CircleCheck, Info, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { messageOf, reasonOf } from "@/api/errors";
import { Button, IconButton } from "./Button";
import styles from "./Notice.module.css";

const ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: keyof typeof ICONS;
  title?: ReactNode;
  action?: ReactNode;
  onDismiss?: () => void;
  children?: ReactNode;
}

export function Notice({ tone = "info", title, action, onDismiss, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div className={clsx(styles.notice, styles[tone])} role={tone === "danger" ? "alert" : "status"}>
      <Icon className={styles.icon} />
      <div className={styles.text}>
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {(action || onDismiss) && (
        <div className={styles.actions}>
          {action}
          {onDismiss && <IconButton size="small" icon={X} label="Dismiss" onClick={onDismiss} />}
        </div>
      )}
    </div>
  );
}

/** Shows nothing while there is no error. */
export function ErrorNotice({
  error,
  title,
  onRetry,
  onDismiss,
}: {
  error: unknown;
  title?: string;
  onRetry?: () => void;
  onDismiss?: () => void;
}) {
  if (!error) return null;
  // What cannot be read for want of a right is no fault, and reading it again would not help.
  if (onRetry && reasonOf(error) === "PERMISSION_DENIED") {
    return (
      <Notice title="Not yours to see" onDismiss={onDismiss}>
        {messageOf(error)}
      </Notice>
    );
  }
  const retry = onRetry && (
    <Button size="small" onClick={() => onRetry()}>
      Try again
    </Button>
  );
  return (
    <Notice tone="danger" title={title} action={retry} onDismiss={onDismiss}>
      {messageOf(error)}
    </Notice>
  );
}
