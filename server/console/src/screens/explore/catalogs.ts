import { CatalogService, CatalogType, type Catalog } from "@proto/catalog_pb";
import { ProviderService, type Provider } from "@proto/provider_pb";
import { escapePart, namespaceName, parent, partsOf, useAll, useRpc, type List } from "@/api";
import { paths } from "@/app/paths";
import type { Crumb } from "@/ui";

export const CATALOG_TYPES = [
  CatalogType.RELATIONAL,
  CatalogType.FILESET,
  CatalogType.MESSAGING,
  CatalogType.MODEL,
];

export function useCatalogs(): List<Catalog> {
  return useAll(CatalogService.method.listCatalogs, { parent }, (page) => page.catalogs);
}

/** The catalog that an object is in, and what its provider can do. */
export function useSource(object: string): {
  catalog?: Catalog;
  provider?: Provider;
  isManaged: boolean;
  isLoading: boolean;
} {
  const isInCatalog = object.startsWith(`${parent}/catalogs/`);
  const { data: catalog, isLoading } = useRpc(
    CatalogService.method.getCatalog,
    isInCatalog && { name: namespaceName(partsOf(object).slice(0, 1)) },
  );
  const provider = useRpc(
    ProviderService.method.getProvider,
    catalog && { name: `providers/${escapePart(catalog.provider)}` },
    { staleTime: Infinity },
  );
  return { catalog, provider: provider.data, isManaged: catalog?.provider === "tarn", isLoading };
}

/** The way down to a catalog, schema or asset. */
export function crumbsTo(object: string, keep: (path: string) => string): Crumb[] {
  const above = partsOf(object).slice(0, -1);
  const namespaces = above.map((label, place) => ({
    label,
    to: paths.explore(namespaceName(above.slice(0, place + 1))),
  }));
  return [{ label: "Explore", to: "/explore" }, ...namespaces].map(({ label, to }) => ({
    label,
    to: keep(to),
  }));
}
