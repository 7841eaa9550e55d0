import { collectionOf, lastPart } from "@/api";

/** The page of a role, a tag or a policy. */
export function settingsPath(name: string): string {
  return `/settings/${collectionOf(name)}/${encodeURIComponent(lastPart(name))}`;
}
