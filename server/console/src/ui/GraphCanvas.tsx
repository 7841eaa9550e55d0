import {
  Background,
  Handle,
  MarkerType,
  Panel,
  Position,
  ReactFlow,
  useReactFlow,
  type Edge,
  type Node,
  type NodeProps,
} from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import clsx from "clsx";
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useMemo, type ReactNode } from "react";
import type { Tone } from "./Badge";
import { IconButton } from "./Button";
import { layOut, type Box } from "./graph-layout";
import styles from "./GraphCanvas.module.css";

export interface GraphNode {
  id: string;
  /** Drawn inside the node's frame. Its buttons and links are what the keyboard reaches. */
  content: ReactNode;
  width?: number;
  height?: number;
  tone?: Tone;
  dimmed?: boolean;
}

export interface GraphEdge {
  id: string;
  source: string;
  target: string;
  label?: string;
  dashed?: boolean;
  highlighted?: boolean;
  dimmed?: boolean;
}

interface GraphCanvasProps {
  label: string;
  nodes: readonly GraphNode[];
  edges: readonly GraphEdge[];
  direction?: "LR" | "TB";
  /** The view is fitted again whenever this changes. The default is whenever the layout does. */
  fitKey?: string;
  /** The nodes to fit the view to. The default is all. */
  fitTo?: readonly string[];
  onNodeClick?: (id: string) => void;
  onEdgeClick?: (id: string) => void;
  /** Pixels. Without it, the canvas takes the height that is left. */
  height?: number;
}

type FramedNode = Node<{ node: GraphNode }>;

const NODE_TYPES = { framed: Frame };
const FIT = { padding: "32px", maxZoom: 1 } as const;
const WITH_SURROUNDINGS = { maxZoom: 0.75 };
const CULL_ABOVE = 100;

/** A graph that is laid out in layers, and can be panned and zoomed. */
export function GraphCanvas({
  label,
  nodes,
  edges,
  direction = "LR",
  fitKey,
  fitTo,
  onNodeClick,
  onEdgeClick,
  height,
}: GraphCanvasProps) {
  // As text, so that only a change of shape lays the graph out again.
  const shape = JSON.stringify([nodes.map(boxOf), edges.map(({ source, target }) => ({ source, target }))]);
  const positions = useMemo(
    () => layOut(...(JSON.parse(shape) as [Box[], GraphEdge[]]), direction),
    [shape, direction],
  );
  const flowNodes = useMemo(
    () => nodes.map((node) => flowNode(node, positions.get(node.id), direction)),
    [nodes, positions, direction],
  );
  const flowEdges = useMemo(() => edges.map(flowEdge), [edges]);
  return (
    <div
      className={clsx(styles.canvas, !height && styles.fill)}
      style={{ height }}
      role="group"
      aria-label={label}
    >
      <ReactFlow
        nodes={flowNodes}
        edges={flowEdges}
        nodeTypes={NODE_TYPES}
        minZoom={0.1}
        maxZoom={1.5}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        onlyRenderVisibleElements={nodes.length > CULL_ABOVE}
        onNodeClick={(_, node) => onNodeClick?.(node.id)}
        onEdgeClick={onEdgeClick && ((_, edge) => onEdgeClick(edge.id))}
      >
        <Background gap={20} />
        <ViewControls fitKey={fitKey ?? shape} fitTo={JSON.stringify(fitTo ?? null)} />
      </ReactFlow>
    </div>
  );
}

function boxOf({ id, width = 220, height = 56 }: GraphNode): Box {
  return { id, width, height };
}

function flowNode(node: GraphNode, position = { x: 0, y: 0 }, direction: "LR" | "TB"): FramedNode {
  const { id, width, height } = boxOf(node);
  const isAcross = direction === "LR";
  const [targetPosition, sourcePosition] = isAcross
    ? [Position.Left, Position.Right]
    : [Position.Top, Position.Bottom];
  // With sizes and handles given, nothing has to be drawn in order to be measured.
  const handles: Node["handles"] = [
    { type: "target", position: targetPosition, x: isAcross ? 0 : width / 2, y: isAcross ? height / 2 : 0 },
    {
      type: "source",
      position: sourcePosition,
      x: isAcross ? width : width / 2,
      y: isAcross ? height / 2 : height,
    },
  ];
  return {
    id,
    type: "framed",
    data: { node },
    position,
    width,
    height,
    measured: { width, height },
    handles,
    targetPosition,
    sourcePosition,
  };
}

function flowEdge({ id, source, target, label, dashed, highlighted, dimmed }: GraphEdge): Edge {
  const color = highlighted ? "var(--accent)" : "var(--edge)";
  return {
    id,
    source,
    target,
    label,
    markerEnd: { type: MarkerType.ArrowClosed, color, width: 16, height: 16, markerUnits: "userSpaceOnUse" },
    style: {
      stroke: color,
      strokeWidth: highlighted ? 2 : 1.25,
      strokeDasharray: dashed ? "5 4" : undefined,
      opacity: dimmed ? 0.25 : 1,
    },
  };
}

function Frame({
  data: { node },
  targetPosition = Position.Left,
  sourcePosition = Position.Right,
}: NodeProps<FramedNode>) {
  return (
    <div className={clsx(styles.node, node.tone && styles[node.tone], node.dimmed && styles.dimmed)}>
      <Handle type="target" position={targetPosition} isConnectable={false} className={styles.handle} />
      {node.content}
      <Handle type="source" position={sourcePosition} isConnectable={false} className={styles.handle} />
    </div>
  );
}

function ViewControls({ fitKey, fitTo }: { fitKey: string; fitTo: string }) {
  const { fitView, zoomIn, zoomOut } = useReactFlow();
  useEffect(() => {
    const ids = JSON.parse(fitTo) as string[] | null;
    void fitView({ ...FIT, ...(ids && WITH_SURROUNDINGS), nodes: ids?.map((id) => ({ id })) });
  }, [fitKey, fitTo, fitView]);
  return (
    <Panel position="bottom-left" className={styles.controls}>
      <IconButton size="small" icon={Plus} label="Zoom in" onClick={() => void zoomIn()} />
      <IconButton size="small" icon={Minus} label="Zoom out" onClick={() => void zoomOut()} />
      <IconButton size="small" icon={Maximize} label="Fit to view" onClick={() => void fitView(FIT)} />
    </Panel>
  );
}
