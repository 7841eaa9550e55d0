import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { fullNameOf } from "@/api/names";
import { pathOf } from "@/app/paths";
import { kindOf, KindIcon } from "./kinds";
import styles from "./links.module.css";

export function isWebAddress(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}

/** A link out of Tarn. An address that is not http or https is shown as text. */
export function SafeLink({ href, children = href }: { href: string; children?: ReactNode }) {
  if (!isWebAddress(href)) return <span>{children}</span>;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer" className={styles.outside}>
      <span className="truncate">{children}</span>
      <ExternalLink size={12} />
    </a>
  );
}

/** The icon and name of a catalog, schema, asset, item or run, as a link to its page. */
export function ResourceLink({ name, to, children }: { name: string; to?: string; children?: ReactNode }) {
  if (!name.startsWith("metalakes/")) return <span className="muted">{name || "—"}</span>;
  return (
    <Link
      to={to ?? pathOf(name)}
      className={styles.resource}
      title={`${kindOf(name).label} ${fullNameOf(name)}`}
    >
      <KindIcon name={name} />
      <span className="truncate">{children ?? fullNameOf(name)}</span>
    </Link>
  );
}
