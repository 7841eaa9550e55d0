import { partsOf } from "@/api";

/** Words that cannot stand bare where a name is expected. */
const RESERVED =
  /^(all|and|as|by|case|cast|distinct|end|false|from|group|in|interval|join|limit|not|null|on|or|order|select|table|true|union|user|values|when|where|with)$/i;

export function sqlName(parts: readonly string[]): string {
  const isBare = (part: string) => /^[A-Za-z_]\w*$/.test(part) && !RESERVED.test(part);
  return parts.map((part) => (isBare(part) ? part : `"${part.replaceAll('"', '""')}"`)).join(".");
}

/** The shortest name by which a query finds a table. */
export function shortSqlName(name: string): string {
  const parts = partsOf(name);
  return sqlName(parts[0] === "General" && parts[1] === "default" ? parts.slice(2) : parts);
}

export function selectAll(name: string): string {
  return `SELECT * FROM ${shortSqlName(name)}`;
}
