import { useSyncExternalStore } from "react";
import { Notice } from "./Notice";
import styles from "./Notice.module.css";
import { notifications } from "./notifications";

export function Notifications() {
  const shown = useSyncExternalStore(notifications.subscribe, notifications.current);
  return (
    <section className={styles.notifications} aria-label="Notifications" aria-live="polite">
      {shown.map(({ id, tone, title, detail }) => (
        <Notice key={id} tone={tone} title={title} onDismiss={() => notifications.dismiss(id)}>
          {detail}
        </Notice>
      ))}
    </section>
  );
}
