import { SearchX, Waypoints } from "lucide-react";
import { SearchService } from "@proto/search_pb";
import { collectionOf, parent, usePaged } from "@/api";
import { paths } from "@/app/paths";
import {
  DataTable,
  EmptyState,
  kindOf,
  LinkButton,
  Page,
  ResourceLink,
  SearchField,
  useDebounced,
  useParam,
} from "@/ui";
import { providerTitle } from "../catalogs/providers";
import { AssetLineage } from "./AssetLineage";

export function LineagePage() {
  const [asset] = useParam("asset");
  return asset ? <AssetLineage key={asset} name={`${parent}/${asset}`} /> : <AssetChoice />;
}

function AssetChoice() {
  const [typed, setTyped] = useParam("q");
  const query = useDebounced(typed);
  const list = usePaged(
    SearchService.method.searchAssets,
    { parent, query },
    ({ results }) =>
      results.flatMap(({ asset, ...result }) =>
        asset && collectionOf(asset.name) !== "catalogs" ? [{ ...result, name: asset.name }] : [],
      ),
    { keepPrevious: true },
  );
  const empty = query ? (
    <EmptyState icon={SearchX} title={`Nothing matches “${query}”`} />
  ) : (
    <EmptyState
      icon={Waypoints}
      title="The index is empty"
      action={<LinkButton to="/ingestions/-/new">Create an ingestion</LinkButton>}
    >
      Lineage comes from the index, which the runs of ingestions fill.
    </EmptyState>
  );
  return (
    <Page
      fill
      title="Lineage"
      description="Choose an asset to see what it is made from, and what is made from it."
    >
      <div className="row">
        <SearchField label="Find an asset" className="grow" value={typed} onChange={setTyped} />
      </div>
      <DataTable
        fill
        label="Assets"
        list={list}
        rowKey={({ name }) => name}
        columns={[
          { header: "Asset", cell: ({ name }) => <ResourceLink name={name} to={paths.lineage(name)} /> },
          { header: "Kind", width: 100, cell: ({ name }) => kindOf(name).label },
          { header: "Provider", width: 160, cell: ({ provider }) => providerTitle(provider) },
          { header: "Comment", cell: ({ comment }) => <span className="muted">{comment}</span> },
        ]}
        empty={empty}
      />
    </Page>
  );
}
