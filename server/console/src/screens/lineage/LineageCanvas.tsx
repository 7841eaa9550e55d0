import clsx from "clsx";
import { Plus } from "lucide-react";
import { IndexState } from "@proto/asset_pb";
import { EdgeType } from "@proto/edge_pb";
import type { Impact, Lineage } from "@proto/lineage_pb";
import { enumLabel, KindIcon, type Tone } from "@/ui";
import { GraphCanvas, type GraphEdge, type GraphNode } from "@/ui/GraphCanvas";
import { linkOf, type Graph, type Side, type Vertex } from "./graph";
import styles from "./lineage.module.css";
import { captionOf } from "./words";

/** Above this, the whole graph would be too small to read, so the view starts at one asset. */
const FITS_WHOLE = 24;

interface LineageCanvasProps {
  graph: Graph;
  root: string;
  /** The id of a vertex or a link. */
  selected: string;
  /** The vertex to bring into view. */
  centre: string | undefined;
  trace: Lineage | undefined;
  impact: Impact | undefined;
  onSelect: (id: string) => void;
  onExpand: (vertex: Vertex, side: Side) => void;
}

export function LineageCanvas({
  graph,
  root,
  selected,
  centre,
  trace,
  impact,
  onSelect,
  onExpand,
}: LineageCanvasProps) {
  const columns = new Map(trace?.nodes.map(({ asset, columns }) => [asset?.id, columns]));
  const tracedLinks = new Set(trace?.edges.map((edge) => linkOf(edge).id));
  const impacted = new Set(impact?.assets.map(({ asset }) => asset?.id));

  function toneOf(id: string): Tone | undefined {
    if (id === selected) return "accent";
    return impacted.has(id) ? "warning" : undefined;
  }
  const nodes = Array.from(graph.vertices, ([id, vertex]): GraphNode => ({
    id,
    width: 190,
    height: columns.get(id)?.length ? 74 : 52,
    tone: toneOf(id),
    dimmed: trace && !columns.has(id) && !impacted.has(id),
    content: (
      <VertexContent
        vertex={vertex}
        isRoot={id === root}
        isSelected={id === selected}
        columns={columns.get(id) ?? []}
        onExpand={(side) => onExpand(vertex, side)}
      />
    ),
  }));
  const edges = graph.links.map(({ id, from, to, edge }): GraphEdge => ({
    id,
    source: from,
    target: to,
    label: edge.type === EdgeType.SAME_AS ? "same as" : undefined,
    dashed: edge.type === EdgeType.SAME_AS,
    highlighted: id === selected || (trace ? tracedLinks.has(id) : from === selected || to === selected),
    dimmed: trace && !tracedLinks.has(id) && id !== selected,
  }));
  const focus = centre && graph.vertices.has(centre) ? centre : root;
  return (
    <GraphCanvas
      label="Lineage graph"
      nodes={nodes}
      edges={edges}
      fitTo={nodes.length > FITS_WHOLE ? [focus] : undefined}
      onNodeClick={onSelect}
      onEdgeClick={onSelect}
    />
  );
}

interface VertexContentProps {
  vertex: Vertex;
  isRoot: boolean;
  isSelected: boolean;
  columns: string[];
  onExpand: (side: Side) => void;
}

function VertexContent({
  vertex: { asset, more },
  isRoot,
  isSelected,
  columns,
  onExpand,
}: VertexContentProps) {
  const { title, place } = captionOf(asset);
  const hasLeft = asset.state === IndexState.REMOVED || asset.state === IndexState.OUT_OF_SCOPE;
  return (
    <>
      {/* The canvas takes the click, from the pointer and from the keyboard. */}
      <button
        type="button"
        className={clsx(styles.vertex, isRoot && styles.root)}
        aria-label={asset.fullName}
        aria-pressed={isSelected}
        title={asset.fullName}
      >
        <KindIcon name={asset.name} />
        <strong className="truncate">{title}</strong>
        <span className="muted small truncate">{hasLeft ? enumLabel(IndexState, asset.state) : place}</span>
        {columns.length > 0 && <code className={clsx("truncate", styles.traced)}>{columns.join(", ")}</code>}
      </button>
      {(["upstream", "downstream"] as const)
        .filter((side) => more[side] > 0)
        .map((side) => (
          <button
            key={side}
            type="button"
            className={clsx(styles.expand, styles[side])}
            aria-label={`Show ${more[side]} more ${side} of ${asset.fullName}`}
            onClick={(event) => {
              event.stopPropagation();
              // This button is about to go.
              event.currentTarget.parentElement?.querySelector("button")?.focus();
              onExpand(side);
            }}
          >
            <Plus size={10} />
            {more[side]}
          </button>
        ))}
    </>
  );
}
