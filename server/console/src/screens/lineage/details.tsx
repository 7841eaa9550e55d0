import { ArrowDown, ArrowRight, Crosshair } from "lucide-react";
import type { ObjectReference } from "@proto/asset_pb";
import { EdgeType, Evidence } from "@proto/edge_pb";
import { LineageDirection, LineageService } from "@proto/lineage_pb";
import { useRpc } from "@/api";
import { paths } from "@/app/paths";
import { Badge, enumLabel, Facts, KindIcon, kindOf, LinkButton, Loaded, ResourceLink } from "@/ui";
import { Entries } from "./Entries";
import { linkOf, type Graph, type Link, type Side, type Vertex } from "./graph";
import styles from "./lineage.module.css";
import { captionOf, EVIDENCE } from "./words";

interface VertexDetailsProps {
  graph: Graph;
  vertex: Vertex;
  isRoot: boolean;
  onSelect: (link: string) => void;
}

export function VertexDetails({ graph, vertex: { asset }, isRoot, onSelect }: VertexDetailsProps) {
  const { title, place } = captionOf(asset);
  const unresolved = graph.unresolved.filter(({ assetId }) => assetId === asset.id);

  function edges(side: Side, heading: string) {
    const [near, far] = side === "upstream" ? (["to", "from"] as const) : (["from", "to"] as const);
    const links = graph.links.filter((link) => link[near] === asset.id);
    if (links.length === 0) return null;
    return (
      <div className="stack tight">
        <h3>{heading}</h3>
        <Entries label={heading} entries={links}>
          {(link) => {
            const other = graph.vertices.get(link[far])?.asset;
            return (
              <button
                type="button"
                className={styles.entry}
                title={other?.fullName}
                onClick={() => onSelect(link.id)}
              >
                <KindIcon name={other?.name ?? ""} />
                <span className="grow truncate">{other && captionOf(other).title}</span>{" "}
                <Badge>{enumLabel(Evidence, link.edge.evidence)}</Badge>
              </button>
            );
          }}
        </Entries>
      </div>
    );
  }

  return (
    <>
      <div>
        <h2>{title}</h2>
        <p className="muted">{place}</p>
      </div>
      <div className="row wrap">
        <LinkButton size="small" icon={kindOf(asset.name).icon} to={paths.asset(asset.name)}>
          Open {kindOf(asset.name).label.toLowerCase()}
        </LinkButton>
        {!isRoot && (
          <LinkButton size="small" icon={Crosshair} to={paths.lineage(asset.name)}>
            Start from here
          </LinkButton>
        )}
      </div>
      {edges("upstream", "Made from")}
      {edges("downstream", "Feeds")}
      {unresolved.length > 0 && (
        <div className="stack tight">
          <h3>Not in the index</h3>
          <Entries label="Not in the index" entries={unresolved}>
            {({ reference }) => <code>{reference}</code>}
          </Entries>
        </div>
      )}
      <p className="muted small">
        Choose an edge, here or in the graph, to see its evidence and its columns.
      </p>
    </>
  );
}

export function LinkDetails({ link, from, to }: { link: Link; from: ObjectReference; to: ObjectReference }) {
  const { type, evidence } = link.edge;
  // Columns take parsing each view, so they are asked for one edge at a time.
  const query = useRpc(LineageService.method.getLineage, {
    name: to.name,
    direction: LineageDirection.UPSTREAM,
    depth: 1,
    includeColumns: true,
  });
  return (
    <>
      <div className="stack tight">
        <ResourceLink name={from.name} />
        <ArrowDown className="muted" aria-label="to" />
        <ResourceLink name={to.name} />
      </div>
      <Facts
        entries={[
          ["Edge", enumLabel(EdgeType, type)],
          [
            "Evidence",
            <>
              <Badge tone="accent">{enumLabel(Evidence, evidence)}</Badge>
              <p className="muted small">{EVIDENCE[evidence]}</p>
            </>,
          ],
        ]}
      />
      <Loaded query={query}>
        {({ edges }) => {
          const { columns = [], indirectColumns = [] } =
            edges.find((edge) => linkOf(edge).id === link.id) ?? {};
          return (
            <div className="stack tight">
              <h3>Columns</h3>
              {columns.length === 0 && <p className="muted">No column is known to pass along this edge.</p>}
              <Entries label="Columns" entries={columns}>
                {(column) => (
                  <span className="row wrap mono">
                    {column.from} <ArrowRight size={12} className="muted" aria-label="to" /> {column.to}
                  </span>
                )}
              </Entries>
              {indirectColumns.length > 0 && (
                <p className="muted">
                  Joined, filtered, grouped or sorted by <code>{indirectColumns.join(", ")}</code>
                </p>
              )}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
