import { ShieldCheck } from "lucide-react";
import { EdgeType } from "@proto/edge_pb";
import type { Impact, ImpactedAsset } from "@proto/lineage_pb";
import { EmptyState, Notice, plural, ResourceLink } from "@/ui";
import { Entries } from "./Entries";

function howOf({ depth, edgeType, via }: ImpactedAsset): string {
  const other = via?.fullName ?? "";
  if (edgeType === EdgeType.FOREIGN_KEY) return `Has a foreign key to ${other}`;
  if (edgeType === EdgeType.SAME_AS) return `The same data as ${other}`;
  return depth > 1 ? `${depth} steps away, through ${other}` : "Depends on it directly";
}

function whatOf({ columns, uncertain }: ImpactedAsset): string {
  if (uncertain) return "It may not use the column";
  return columns.length ? `${columns.length > 1 ? "Columns" : "Column"} ${columns.join(", ")}` : "All of it";
}

export function ImpactList({ impact, subject, column }: { impact: Impact; subject: string; column: string }) {
  const { assets, truncated, hasHidden } = impact;
  const changed = <code>{column ? `${subject}.${column}` : subject}</code>;
  return (
    <>
      {assets.length === 0 ? (
        <EmptyState icon={ShieldCheck} title="Nothing would break">
          No asset that you may see in the index depends on {changed}.
        </EmptyState>
      ) : (
        <p>
          A change to {changed} can break <strong>{plural(assets.length, "asset")}</strong>.
        </p>
      )}
      {truncated && <Notice tone="warning">The walk met a limit, so there may be more.</Notice>}
      {hasHidden && <Notice tone="warning">There may be more, which you may not see.</Notice>}
      <Entries label="Impacted assets" entries={assets}>
        {(impacted) => (
          <>
            <ResourceLink name={impacted.asset?.name ?? ""} />
            <div className="muted small">{howOf(impacted)}</div>
            {column && <div className="small">{whatOf(impacted)}</div>}
          </>
        )}
      </Entries>
    </>
  );
}
