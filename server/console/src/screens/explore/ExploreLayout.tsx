import { Outlet, useLocation } from "react-router";
import { CatalogTree } from "./CatalogTree";
import styles from "./explore.module.css";
import { useShownObject } from "./useShownObject";

export function ExploreLayout() {
  const shown = useShownObject();
  return (
    <div className={styles.layout}>
      <aside className={styles.side} aria-label="Catalog tree">
        <CatalogTree shown={shown} />
      </aside>
      <div key={useLocation().pathname} className={styles.pane}>
        <Outlet />
      </div>
    </div>
  );
}
