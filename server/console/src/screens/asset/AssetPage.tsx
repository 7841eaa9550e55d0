import { useQuery } from "@tanstack/react-query";
import { SquareTerminal, Waypoints } from "lucide-react";
import { AssetKind, IndexState, type Asset } from "@proto/asset_pb";
import { AssetService } from "@proto/asset_service_pb";
import { Capability } from "@proto/provider_pb";
import { TableService } from "@proto/table_pb";
import { call, lastPart, partsOf, useRpc } from "@/api";
import { paths } from "@/app/paths";
import {
  Badge,
  ErrorNotice,
  kindOf,
  LinkButton,
  Loading,
  Notice,
  Page,
  sentenceCase,
  Tabs,
  type Tab,
} from "@/ui";
import { crumbsTo, useSource } from "../explore/catalogs";
import { LiveSwitch } from "../explore/LiveSwitch";
import { useShownObject } from "../explore/useShownObject";
import { readFrom, useLive } from "../explore/views";
import { useAnnotations } from "../governance/annotations";
import { Description } from "../governance/Description";
import { FavoriteButton } from "../governance/FavoriteButton";
import { Governance } from "../governance/Governance";
import { Columns } from "./Columns";
import { Definition, definitionsOf } from "./Definition";
import { Details } from "./Details";
import { History } from "./History";
import { DeltaHistory, Preview, Producer } from "./managed";
import { Files, ModelVersions, Partitions } from "./members";

const DEPARTURES: Partial<Record<IndexState, string>> = {
  [IndexState.REMOVED]:
    "This is gone from its source. Its history and annotations are kept, in case it returns.",
  [IndexState.OUT_OF_SCOPE]: "No ingestion covers this any more. It may well still exist.",
};

export function AssetPage() {
  const name = useShownObject();
  const { isLive, keep } = useLive();
  const source = useSource(name);
  const { data: annotations } = useAnnotations(name);
  // A bucket or a job has a place in the index, but no definition to get.
  const isInSchema = name.includes("/schemas/");
  const query = useQuery({
    queryKey: ["asset", name, isLive],
    queryFn: ({ signal }) =>
      readFrom(isLive, (view) => call(AssetService.method.getAsset, { name, view }, signal)),
    enabled: isInSchema,
  });
  const asset = query.data;
  const table = asset?.detail.case === "table" ? asset.detail.value : undefined;
  const isManagedTable = source.isManaged && table !== undefined;
  const managed = useRpc(TableService.method.getTable, isManagedTable && { name });
  const departure = DEPARTURES[annotations?.object?.state ?? IndexState.UNSPECIFIED];
  const can = (capability: Capability) =>
    source.provider?.assets.some(
      ({ kind, capabilities }) => kind === asset?.kind && capabilities.includes(capability),
    );

  const tabs: (Tab | false | undefined)[] = [
    asset &&
      (table !== undefined || asset.columns.length > 0) && {
        id: "columns",
        label: "Columns",
        count: asset.columns.length,
        content: <Columns asset={asset} annotations={annotations} />,
      },
    can(Capability.LIST_FILES) && { id: "files", label: "Files", content: <Files fileset={name} /> },
    can(Capability.READ_VERSIONS) && {
      id: "versions",
      label: "Versions",
      content: <ModelVersions model={name} />,
    },
    isManagedTable && {
      id: "preview",
      label: "Preview",
      content: <Preview table={name} newest={managed.data?.version} />,
    },
    asset &&
      definitionsOf(asset).length > 0 && {
        id: "definition",
        label: table ? "SQL" : "Definition",
        content: <Definition asset={asset} />,
      },
    isManagedTable &&
      asset?.kind === AssetKind.VIEW && {
        id: "producer",
        label: "Producer",
        content: <Producer query={managed} />,
      },
    isManagedTable &&
      asset?.kind === AssetKind.TABLE && {
        id: "versions",
        label: "Delta history",
        content: <DeltaHistory table={name} />,
      },
    can(Capability.LIST_PARTITIONS) &&
      Boolean(table?.partitioning.length) && {
        id: "partitions",
        label: "Partitions",
        content: <Partitions table={name} />,
      },
    {
      id: "details",
      label: "Details",
      content: <Details name={name} asset={asset} managed={managed.data} annotations={annotations} />,
    },
    annotations && {
      id: "history",
      label: "Changes",
      content: <History name={name} canCompare={isInSchema} />,
    },
  ];
  const kind = kindOf(asset?.name ?? name);
  return (
    <Page
      fill
      icon={kind.icon}
      title={asset?.shortName ?? lastPart(name)}
      crumbs={crumbsTo(name, keep)}
      badges={<KindBadges label={kind.label} asset={asset} />}
      description={<Description object={name} comment={asset?.comment} />}
      actions={
        <>
          {isInSchema && !source.isManaged && !source.isLoading && (
            <LiveSwitch view={asset?.view} confirmed={asset?.index?.observeTime} />
          )}
          {isManagedTable && (
            <LinkButton icon={SquareTerminal} to={paths.sql(selectFrom(name))}>
              Query
            </LinkButton>
          )}
          {annotations && (
            <LinkButton icon={Waypoints} to={paths.lineage(asset?.name ?? name)}>
              Lineage
            </LinkButton>
          )}
          <FavoriteButton object={asset?.name ?? name} />
        </>
      }
    >
      {departure && <Notice tone="warning">{departure}</Notice>}
      {!departure && <ErrorNotice error={query.error} onRetry={() => void query.refetch()} />}
      {asset && <Warnings asset={asset} />}
      {query.isLoading && !query.isFetched ? (
        <Loading />
      ) : (
        (asset ?? annotations) && (
          <>
            <Governance object={name} />
            <Tabs label="About the asset" fill tabs={tabs} />
          </>
        )
      )}
    </Page>
  );
}

function selectFrom(name: string): string {
  return `SELECT *\nFROM ${partsOf(name)
    .map((part) => `"${part.replaceAll('"', '""')}"`)
    .join(".")}\nLIMIT 100`;
}

function KindBadges({ label, asset }: { label: string; asset?: Asset }) {
  const table = asset?.detail.case === "table" ? asset.detail.value : undefined;
  const words = [
    label,
    sentenceCase(table?.tableType ?? ""),
    sentenceCase(table?.dataSourceFormat ?? ""),
    asset?.index?.declared ? "Declared" : "",
  ];
  return [...new Set(words)].map((word) => word && <Badge key={word}>{word}</Badge>);
}

function Warnings({ asset: { warnings, index } }: { asset: Asset }) {
  const unresolved = index?.unresolvedReferences ?? [];
  const lines = unresolved.length
    ? [...warnings, `It refers to what is not in the index: ${unresolved.join(", ")}`]
    : warnings;
  return (
    lines.length > 0 && (
      <Notice tone="warning">
        {lines.slice(0, 5).join("\n")}
        {lines.length > 5 && `\nand ${lines.length - 5} more`}
      </Notice>
    )
  );
}
