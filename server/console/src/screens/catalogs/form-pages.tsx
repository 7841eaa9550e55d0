import { useParams } from "react-router";
import { CatalogService } from "@proto/catalog_pb";
import { resourceName, useRpc } from "@/api";
import { paths } from "@/app/paths";
import { Button, ErrorNotice, Loading, Page, useParam, useSetParams } from "@/ui";
import { useCatalogTags } from "./catalog-tags";
import { CatalogForm } from "./CatalogForm";
import { Help } from "./Help";
import { ProviderChoice } from "./ProviderChoice";
import { providerTitle, useProviders } from "./providers";

const CATALOGS = { label: "Catalogs", to: "/catalogs" };

export function NewCatalogPage() {
  const [id] = useParam("provider");
  const setParams = useSetParams();
  const choose = (provider: string) => setParams({ provider }, { push: true });
  const provider = useProviders().find(id);
  if (!provider) {
    return (
      <Page narrow title="Add a catalog" crumbs={[CATALOGS]} description="Choose the kind of source.">
        <ProviderChoice offers={({ catalogType }) => Boolean(catalogType)} onChoose={choose} />
      </Page>
    );
  }
  return (
    <Page
      narrow
      title={`Add a catalog: ${providerTitle(id)}`}
      crumbs={[CATALOGS]}
      description={<Help text={provider.description} />}
      actions={<Button onClick={() => choose("")}>Change provider</Button>}
    >
      <CatalogForm key={id} provider={provider} />
    </Page>
  );
}

export function EditCatalogPage() {
  const { id = "" } = useParams();
  const name = resourceName("catalogs", id);
  const catalog = useRpc(CatalogService.method.getCatalog, { name });
  const tags = useCatalogTags(name);
  const providers = useProviders();
  const provider = catalog.data && providers.find(catalog.data.provider);
  const error = catalog.error ?? providers.error ?? tags.error;
  return (
    <Page narrow title={`Edit ${id}`} crumbs={[CATALOGS, { label: id, to: paths.catalog(name) }]}>
      <ErrorNotice error={error} />
      {provider && catalog.isFetchedAfterMount && !tags.isLoading ? (
        <CatalogForm
          key={id}
          provider={provider}
          saved={catalog.data}
          tags={tags.items.filter(({ byPerson }) => byPerson).map(({ tag }) => tag)}
        />
      ) : (
        !error && <Loading />
      )}
    </Page>
  );
}
