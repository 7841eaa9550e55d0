import { Search } from "lucide-react";
import { useState } from "react";
import { View } from "@proto/asset_pb";
import { AssetService } from "@proto/asset_service_pb";
import { LineageService } from "@proto/lineage_pb";
import { fullNameOf, lastPart, useRpc } from "@/api";
import {
  ErrorNotice,
  kindOf,
  LinkButton,
  Loaded,
  Notice,
  Page,
  plural,
  Segmented,
  SelectField,
  Tabs,
  TextField,
  useParam,
  useSetParams,
} from "@/ui";
import { LinkDetails, VertexDetails } from "./details";
import type { Graph } from "./graph";
import { ImpactList } from "./ImpactList";
import styles from "./lineage.module.css";
import { LineageCanvas } from "./LineageCanvas";
import { expansionOf, useLineage } from "./use-lineage";

const DIRECTIONS = [
  { value: "upstream", label: "Upstream" },
  { value: "", label: "Both" },
  { value: "downstream", label: "Downstream" },
];
const DEPTHS = [1, 2, 3, 5, 0].map((value) => ({
  value,
  label: value ? plural(value, "step") : "All steps",
}));
const DEFAULT_DEPTH = 2;

export function AssetLineage({ name }: { name: string }) {
  const setParams = useSetParams();
  const [direction] = useParam("direction");
  const [givenDepth] = useParam("depth", String(DEFAULT_DEPTH));
  const [column] = useParam("column");
  const [open] = useParam("open");
  const [picked] = useParam("selected");
  const [tab] = useParam("tab");
  const [centre, setCentre] = useState(picked);
  const depth = DEPTHS.find(({ value }) => String(value) === givenDepth)?.value ?? DEFAULT_DEPTH;
  const expansions = open.split(",").filter(Boolean);

  const { query, graph, trace, error, isTruncated } = useLineage({
    name,
    direction,
    depth,
    column,
    expansions,
  });
  const impact = useRpc(LineageService.method.getImpact, tab === "impact" && { name, column });
  const root = query.data?.nodes[0]?.asset?.id ?? "";
  const selected = graph.vertices.has(picked) || graph.links.some(({ id }) => id === picked) ? picked : root;
  const select = (id: string) => setParams({ selected: id, tab: undefined });

  return (
    <Page
      fill
      title={fullNameOf(name)}
      icon={kindOf(name).icon}
      crumbs={[{ label: "Lineage", to: "/lineage" }]}
      actions={
        <LinkButton icon={Search} to="/lineage">
          Another asset
        </LinkButton>
      }
    >
      <div className="row wrap">
        <Segmented
          label="Direction"
          value={direction}
          options={DIRECTIONS}
          onChange={(direction) => setParams({ direction, open: undefined })}
        />
        <SelectField
          label="Depth"
          hideLabel
          value={depth}
          options={DEPTHS}
          onChange={(depth) => setParams({ depth: String(depth), open: undefined })}
        />
        <ColumnChoice name={name} value={column} onChange={(column) => setParams({ column })} />
        <Finder
          graph={graph}
          onFind={(id) => {
            setCentre(id);
            select(id);
          }}
        />
        <span className="push muted small" role="status">
          {query.data && `${plural(graph.vertices.size, "asset")}, ${plural(graph.links.length, "edge")}`}
        </span>
      </div>
      <ErrorNotice error={error} />
      {isTruncated && (
        <Notice tone="warning">
          The walk met a limit, so there may be more. Start from a nearer asset to see it.
        </Notice>
      )}
      <Loaded query={query}>
        {() => (
          <div className={styles.split}>
            <LineageCanvas
              {...{ graph, root, selected, centre, trace }}
              impact={impact.data}
              onSelect={select}
              onExpand={({ asset }, side) => {
                setCentre(asset.id);
                setParams({ open: [...new Set([...expansions, expansionOf(asset.name, side)])].join(",") });
              }}
            />
            <aside className={styles.panel} aria-label="About the graph">
              <Tabs
                fill
                label="Panel"
                tabs={[
                  {
                    id: "details",
                    label: "Details",
                    content: (
                      <div key={selected} className={`stack ${styles.scrolls}`}>
                        <Details graph={graph} root={root} selected={selected} onSelect={select} />
                      </div>
                    ),
                  },
                  {
                    id: "impact",
                    label: "Impact",
                    content: (
                      <div className={`stack ${styles.scrolls}`}>
                        <Loaded query={impact}>
                          {(impact) => (
                            <ImpactList impact={impact} subject={lastPart(name)} column={column} />
                          )}
                        </Loaded>
                      </div>
                    ),
                  },
                ]}
              />
            </aside>
          </div>
        )}
      </Loaded>
    </Page>
  );
}

interface DetailsProps {
  graph: Graph;
  root: string;
  selected: string;
  onSelect: (id: string) => void;
}

function Details({ graph, root, selected, onSelect }: DetailsProps) {
  const vertex = graph.vertices.get(selected);
  if (vertex)
    return <VertexDetails graph={graph} vertex={vertex} isRoot={selected === root} onSelect={onSelect} />;
  const link = graph.links.find(({ id }) => id === selected);
  const [from, to] = [link?.from, link?.to].map((id) => graph.vertices.get(id ?? "")?.asset);
  return link && from && to && <LinkDetails link={link} from={from} to={to} />;
}

function ColumnChoice({
  name,
  value,
  onChange,
}: {
  name: string;
  value: string;
  onChange: (column: string) => void;
}) {
  const asset = useRpc(AssetService.method.getAsset, { name, view: View.INDEXED }).data;
  const names = new Set(["", ...(asset?.columns.map(({ name }) => name) ?? []), value]);
  if (names.size === 1) return null;
  return (
    <SelectField
      label="Trace a column"
      hideLabel
      className={styles.columnField}
      value={value}
      options={Array.from(names, (value) => ({
        value,
        label: value ? `Column ${value}` : "Trace a column…",
      }))}
      onChange={onChange}
    />
  );
}

/** Goes to an asset of the graph by its name, which the keyboard could not reach while it is out of view. */
function Finder({ graph, onFind }: { graph: Graph; onFind: (id: string) => void }) {
  const [typed, setTyped] = useState("");
  const matches = (text: string) =>
    Array.from(graph.vertices.values(), ({ asset }) => asset).filter(({ fullName }) =>
      fullName.toLowerCase().includes(text.trim().toLowerCase()),
    );
  const found = matches(typed);
  return (
    <TextField
      label="Find in the graph"
      hideLabel
      placeholder="Find in the graph"
      aria-invalid={(typed !== "" && found.length === 0) || undefined}
      suggestions={found.slice(0, 20).map(({ fullName }) => fullName)}
      value={typed}
      onChange={(text) => {
        setTyped(text);
        const exact = matches(text).find(({ fullName }) => fullName === text);
        if (exact) onFind(exact.id);
      }}
      onKeyDown={({ key }) => {
        const best = found.find(({ fullName }) => fullName.endsWith(typed)) ?? found[0];
        if (key === "Enter" && best) onFind(best.id);
      }}
    />
  );
}
