import type { ReactNode } from "react";
import logo from "../logo.svg";
import styles from "./Entrance.module.css";

/** The frame of the pages that come before the console. */
export function Entrance({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className={styles.entrance}>
      <title>{title}</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>{title}</h1>
      <div className={`stack ${styles.card}`}>{children}</div>
    </main>
  );
}
