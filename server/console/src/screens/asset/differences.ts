import { ChangeType, type Change } from "@proto/change_pb";
import { DifferenceType, type AssetDiff, type Difference } from "@proto/history_pb";
import { namespaceName, splitFullName } from "@/api";
import { assetInPath } from "@/app/paths";
import { enumLabel } from "@/ui";

const LONGEST_VALUE = 60;

function describeDifference({
  type,
  columnPath,
  attribute,
  before,
  after,
  likelyNewName,
}: Difference): string {
  const column = columnPath.join(".");
  switch (type) {
    case DifferenceType.COLUMN_ADDED:
      return `Added ${column} (${after})`;
    case DifferenceType.COLUMN_DROPPED:
      return `Dropped ${column}${likelyNewName && `, likely renamed to ${likelyNewName}`}`;
    case DifferenceType.COLUMN_RENAMED:
      return `Renamed ${before} to ${after}`;
    case DifferenceType.COLUMN_WIDENED:
      return `Widened ${column}: ${before} → ${after}`;
    case DifferenceType.COLUMN_NARROWED:
      return `Narrowed ${column}: ${before} → ${after}`;
    case DifferenceType.COLUMN_RETYPED:
      return `Retyped ${column}: ${before} → ${after}`;
    default: {
      const values =
        before.length + after.length > LONGEST_VALUE ? "" : `: ${before || "none"} → ${after || "none"}`;
      return `Changed ${attribute.replaceAll("_", " ")}${column && ` of ${column}`}${values}`;
    }
  }
}

/** What a change did, a phrase for each difference, with the breaking ones first. */
export function describeDiff({ change, differences }: AssetDiff): string[] {
  const phrases = differences
    .toSorted((a, b) => Number(b.breaking) - Number(a.breaking))
    .map(describeDifference);
  if (change?.previousFullName) phrases.unshift(`Renamed from ${change.previousFullName}`);
  if (change?.type === ChangeType.ANNOTATED) phrases.push("Edited its descriptions, links, tags or policies");
  return phrases.length ? phrases : [enumLabel(ChangeType, change?.type ?? ChangeType.UNSPECIFIED)];
}

/** The resource name of the catalog, schema or asset that a change is about. */
export function subjectOf({ kind, fullName }: Change): string {
  const isNamespace = kind === "catalog" || kind === "schema";
  return isNamespace ? namespaceName(splitFullName(fullName)) : assetInPath(`${kind}s`, fullName);
}
