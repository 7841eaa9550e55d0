import { Outlet, useNavigation } from "react-router";
import { Notifications } from "@/ui/NotificationList";
import styles from "./Shell.module.css";
import { Sidebar } from "./Sidebar";

export function Shell() {
  const isNavigating = useNavigation().state === "loading";
  return (
    <div className={styles.shell}>
      <a className={styles.skip} href="#content">
        Skip to content
      </a>
      <Sidebar />
      <main id="content" tabIndex={-1} className={styles.content} aria-busy={isNavigating}>
        <Outlet />
      </main>
      <Notifications />
    </div>
  );
}
