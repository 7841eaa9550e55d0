import { metalake } from "./session";

/** One part as it stands in a resource name. */
export function escapePart(part: string): string {
  return encodeURIComponent(part).replace(
    /[.!~*'()]/g,
    (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

/** The resource name of the metalake that the page shows. */
export const parent = `metalakes/${escapePart(metalake)}`;

/** The name of something directly under the metalake, such as `resourceName("tags", "pii")`. */
export function resourceName(collection: string, id: string): string {
  return `${parent}/${collection}/${escapePart(id)}`;
}

export function lastPart(name: string): string {
  return decodeURIComponent(name.slice(name.lastIndexOf("/") + 1));
}

/** The collection that a resource is in, such as `tables`. */
export function collectionOf(name: string): string {
  return name.split("/").at(-2) ?? "";
}

/** The resource that holds this one: an asset's schema, or a schema's catalog. */
export function parentOf(name: string): string {
  return name.split("/").slice(0, -2).join("/");
}

/** The name of a catalog, or of a schema in it. */
export function namespaceName([catalog = "", ...levels]: readonly string[]): string {
  const name = resourceName("catalogs", catalog);
  return levels.length ? `${name}/schemas/${levels.map(escapePart).join(".")}` : name;
}

export function assetName(collection: string, parts: readonly string[]): string {
  return `${namespaceName(parts.slice(0, -1))}/${collection}/${escapePart(parts.at(-1) ?? "")}`;
}

/** The parts of a resource's name below the metalake: catalog, schema levels, own name. */
export function partsOf(name: string): string[] {
  const ids = name.split("/").filter((_, place) => place > 1 && place % 2 === 1);
  return ids.flatMap((id) => id.split(".")).map(decodeURIComponent);
}

/** The dotted form that people type. */
export function joinFullName(parts: readonly string[]): string {
  const quote = (part: string) =>
    /^[\p{Alphabetic}\p{N}_-]+$/u.test(part) ? part : `\`${part.replaceAll("`", "``")}\``;
  return parts.map(quote).join(".");
}

export function splitFullName(text: string): string[] {
  const parts = text.matchAll(/`((?:[^`]|``)*)`|[^.`]+/g);
  return Array.from(parts, ([plain, quoted]) => quoted?.replaceAll("``", "`") ?? plain);
}

/** The dotted form of a resource name. Anything else, such as `(hidden)`, stays as it is. */
export function fullNameOf(name: string): string {
  if (!name.startsWith("metalakes/")) return name;
  return name.split("/")[2] === "catalogs" ? joinFullName(partsOf(name)) : lastPart(name);
}
