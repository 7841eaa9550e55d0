import { Graph, layout } from "@dagrejs/dagre";

export interface Box {
  id: string;
  width: number;
  height: number;
}

/** The top left corner of each box, in layers that follow the links. */
export function layOut(
  boxes: readonly Box[],
  links: readonly { source: string; target: string }[],
  direction: "LR" | "TB",
): Map<string, { x: number; y: number }> {
  const graph = new Graph();
  graph.setGraph({
    rankdir: direction,
    nodesep: 20,
    ranksep: direction === "LR" ? 72 : 44,
    ranker: boxes.length > 150 ? "tight-tree" : "network-simplex",
  });
  // Numbers stand in for ids, which are people's text and would be used as the keys of plain objects.
  const keys = new Map(boxes.map(({ id }, place) => [id, `n${place}`]));
  boxes.forEach(({ width, height }, place) => graph.setNode(`n${place}`, { width, height }));
  for (const { source, target } of links) {
    const [from, to] = [keys.get(source), keys.get(target)];
    if (from && to && from !== to) graph.setEdge(from, to, {});
  }
  layout(graph);
  return new Map(
    boxes.map(({ id, width, height }, place) => {
      const { x, y } = graph.node(`n${place}`) as { x: number; y: number };
      return [id, { x: x - width / 2, y: y - height / 2 }];
    }),
  );
}
