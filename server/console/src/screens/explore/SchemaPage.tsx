import { useQuery } from "@tanstack/react-query";
import { Folder, Table2 } from "lucide-react";
import { View } from "@proto/asset_pb";
import { SchemaService } from "@proto/schema_pb";
import { call, partsOf } from "@/api";
import { pathOf } from "@/app/paths";
import { EmptyState, formatCount, kindOf, Page, ResourceLink, type TableColumn } from "@/ui";
import { Description } from "../governance/Description";
import { FavoriteButton } from "../governance/FavoriteButton";
import { Governance } from "../governance/Governance";
import { TagBadges } from "../governance/TagBadges";
import { crumbsTo, useSource } from "./catalogs";
import { Contents, usePageSize } from "./Contents";
import { LiveSwitch } from "./LiveSwitch";
import { readFrom, useAssets, useLive, type AssetRow } from "./views";

export function SchemaPage({ name }: { name: string }) {
  const { isLive, keep } = useLive();
  const { isManaged } = useSource(name);
  const assets = useAssets(name, usePageSize());
  const { data: schema } = useQuery({
    queryKey: ["schema", name, isLive],
    queryFn: ({ signal }) =>
      readFrom(isLive, (view) => call(SchemaService.method.getSchema, { name, view }, signal)),
  });
  const view = assets.firstPage?.view ?? schema?.view;

  const columns: (TableColumn<AssetRow> | false)[] = [
    {
      header: "Name",
      cell: (asset) => (
        <ResourceLink name={asset.name} to={keep(pathOf(asset.name))}>
          {asset.shortName}
        </ResourceLink>
      ),
    },
    { header: "Kind", width: 84, cell: (asset) => <span className="muted">{kindOf(asset.name).label}</span> },
    {
      header: "Columns",
      width: 80,
      align: "end",
      cell: ({ columnCount }) => columnCount > 0 && <span className="muted">{formatCount(columnCount)}</span>,
    },
    {
      header: "Description",
      cell: ({ description }) => (
        <span className="muted" title={description}>
          {description}
        </span>
      ),
    },
    view === View.INDEXED && { header: "Tags", width: 180, cell: ({ tags }) => <TagBadges tags={tags} /> },
  ];
  return (
    <Page
      fill
      icon={Folder}
      title={partsOf(name).at(-1) ?? ""}
      crumbs={crumbsTo(name, keep)}
      description={<Description object={name} comment={schema?.comment} />}
      actions={<FavoriteButton object={schema?.name ?? name} />}
    >
      <Governance object={name} />
      <Contents
        noun="asset"
        list={assets}
        columns={columns}
        tools={!isManaged && <LiveSwitch view={view} confirmed={schema?.index?.observeTime} />}
        empty={
          <EmptyState icon={Table2} title="This schema is empty">
            {view === View.INDEXED && !isManaged
              ? "The last run found nothing here. Switch to live to ask the source."
              : "It holds nothing that you may see."}
          </EmptyState>
        }
      />
    </Page>
  );
}
