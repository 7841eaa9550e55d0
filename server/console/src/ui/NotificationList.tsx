import { Notice } from "./Notice";
import styles from "./Notice.module.css";
import { dismissNotification, useNotifications } from "./notifications";

export function Notifications() {
  const shown = useNotifications();
  return (
    <section className={styles.notifications} aria-label="Notifications" aria-live="polite">
      {shown.map(({ id, tone, title, detail }) => (
        <Notice key={id} tone={tone} title={title} onDismiss={() => dismissNotification(id)}>
          {detail}
        </Notice>
      ))}
    </section>
  );
}
