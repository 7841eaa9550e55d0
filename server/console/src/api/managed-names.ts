import { assetName, splitFullName } from "./names";

/** The resource that `t`, `s.t` or `c.s.t` names. What is left out is from `General.default`. */
export function managedName(collection: string, typed: string): string {
  const parts = splitFullName(typed.trim());
  return assetName(collection, [...["General", "default"].slice(0, Math.max(3 - parts.length, 0)), ...parts]);
}

/** A file's name without its extension, in letters that need no quotes. */
export function nameFromFile(file: File): string {
  return file.name.replace(/\.[^.]*$/, "").replace(/[^\p{Alphabetic}\p{N}_-]+/gu, "_");
}
