import { useEffect, useState } from "react";
import { Outlet, useNavigation } from "react-router";
import { SearchPalette } from "@/screens/search/SearchPalette";
import { Notifications } from "@/ui/NotificationList";
import styles from "./Shell.module.css";
import { Sidebar } from "./Sidebar";

function asksForSearch({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  if (ctrlKey || metaKey) return key === "k";
  const isTyping =
    target instanceof Element && target.closest("input, textarea, select, [contenteditable=true]");
  return key === "/" && !isTyping;
}

export function Shell() {
  const isNavigating = useNavigation().state === "loading";
  const [isSearching, setSearching] = useState(false);
  useEffect(() => {
    function openSearch(event: KeyboardEvent) {
      if (event.defaultPrevented || !asksForSearch(event)) return;
      event.preventDefault();
      setSearching(true);
    }
    addEventListener("keydown", openSearch);
    return () => removeEventListener("keydown", openSearch);
  }, []);

  return (
    <div className={styles.shell}>
      <a className={styles.skip} href="#content">
        Skip to content
      </a>
      <Sidebar onSearch={() => setSearching(true)} />
      <main id="content" tabIndex={-1} className={styles.content} aria-busy={isNavigating}>
        <Outlet />
      </main>
      {isSearching && <SearchPalette onClose={() => setSearching(false)} />}
      <Notifications />
    </div>
  );
}
