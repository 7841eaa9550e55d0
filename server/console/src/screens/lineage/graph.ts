import type { ObjectReference } from "@proto/asset_pb";
import { EdgeType, type Edge } from "@proto/edge_pb";
import type { Lineage, UnresolvedEdge } from "@proto/lineage_pb";

export type Side = "upstream" | "downstream";

/** A walk that was asked to go one step further than is shown, which tells what can be expanded. */
export interface Walk {
  lineage: Lineage;
  shownDepth: number;
}

export interface Vertex {
  asset: ObjectReference;
  /** How many neighbours on each side are not shown yet. */
  more: Record<Side, number>;
}

export interface Link {
  id: string;
  edge: Edge;
  from: string;
  to: string;
}

/** What is on the canvas. Vertices are known by their assets' ids. */
export interface Graph {
  vertices: Map<string, Vertex>;
  links: Link[];
  unresolved: UnresolvedEdge[];
}

export function linkOf(edge: Edge): Link {
  const [from, to] = [edge.from?.id ?? "", edge.to?.id ?? ""];
  return { id: `${from}-${to}-${edge.type}`, edge, from, to };
}

export function mergeWalks(walks: readonly Walk[]): Graph {
  const vertices = new Map<string, Vertex>();
  for (const { lineage, shownDepth } of walks) {
    for (const [
      place,
      { asset, upstreamDepth = Infinity, downstreamDepth = Infinity },
    ] of lineage.nodes.entries()) {
      const isShown = place === 0 || Math.min(upstreamDepth, downstreamDepth) <= shownDepth;
      if (asset && isShown) vertices.set(asset.id, { asset, more: { upstream: 0, downstream: 0 } });
    }
  }
  const known = new Map(
    walks.flatMap(({ lineage }) => lineage.edges.map(linkOf)).map((link) => [link.id, link]),
  );
  const links: Link[] = [];
  for (const link of known.values()) {
    const [from, to] = [vertices.get(link.from), vertices.get(link.to)];
    if (from && to) links.push(link);
    else if (link.edge.type === EdgeType.SAME_AS) continue;
    else if (from) from.more.downstream += 1;
    else if (to) to.more.upstream += 1;
  }
  const unresolved = new Map(
    walks
      .flatMap(({ lineage }) => lineage.unresolvedEdges)
      .map((it) => [`${it.assetId} ${it.reference}`, it]),
  );
  return { vertices, links, unresolved: [...unresolved.values()] };
}
