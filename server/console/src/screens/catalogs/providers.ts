import { Archive, BrainCircuit, Database, Files, Radio, type LucideIcon } from "lucide-react";
import { CatalogType } from "@proto/catalog_pb";
import { ProviderService, type Provider } from "@proto/provider_pb";
import { lastPart, useAll, type List } from "@/api";

const TITLES: Record<string, string> = {
  azureblob: "Azure Blob Storage",
  fileset: "Filesets",
  gcs: "Google Cloud Storage",
  hive: "Hive Metastore",
  "jdbc-mysql": "MySQL",
  "jdbc-postgresql": "PostgreSQL",
  kafka: "Kafka",
  "lakehouse-iceberg": "Iceberg REST",
  model: "Models",
  s3: "Amazon S3",
  sqlite: "SQLite",
  tarn: "Managed by Tarn",
  unitycatalog: "Unity Catalog",
};

const ICONS: Record<CatalogType, LucideIcon> = {
  [CatalogType.UNSPECIFIED]: Archive,
  [CatalogType.RELATIONAL]: Database,
  [CatalogType.FILESET]: Files,
  [CatalogType.MESSAGING]: Radio,
  [CatalogType.MODEL]: BrainCircuit,
};

export const MANAGED_PROVIDER = "tarn";

export type Properties = Record<string, string>;

export function providerTitle(id: string): string {
  return TITLES[id] ?? id;
}

export function iconOfType(type: CatalogType): LucideIcon {
  return ICONS[type];
}

export function useProviders(): List<Provider> & { find: (id: string) => Provider | undefined } {
  const list = useAll(ProviderService.method.listProviders, {}, (page) => page.providers, {
    staleTime: Infinity,
  });
  return { ...list, find: (id) => list.items.find(({ name }) => lastPart(name) === id) };
}

/** Properties that were saved under a setting's alias, moved to its own key. */
export function withProperKeys(provider: Provider, properties: Properties): Properties {
  const proper = (key: string) => provider.settings.find(({ aliases }) => aliases.includes(key))?.key ?? key;
  return Object.fromEntries(Object.entries(properties).map(([key, value]) => [proper(key), value]));
}

/** What may be sent: the settings that have a value, and beside a shared connection only a catalog's own. */
export function givenSettings(provider: Provider, properties: Properties, connection = ""): Properties {
  const offered = provider.settings.filter(({ perCatalog }) => perCatalog || !connection);
  return Object.fromEntries(offered.flatMap(({ key }) => (properties[key] ? [[key, properties[key]]] : [])));
}
