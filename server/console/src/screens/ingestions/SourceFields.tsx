import { create } from "@bufbuild/protobuf";
import { CatalogService } from "@proto/catalog_pb";
import type { Provider } from "@proto/provider_pb";
import { NameListSchema, type IngestionSource } from "@proto/source_pb";
import { lastPart, parent, useAll } from "@/api";
import { ErrorNotice, SelectField, TextField } from "@/ui";
import { MANAGED_PROVIDER, providerTitle, useProviders } from "../catalogs/providers";
import { ConnectionChoice, SettingsFields } from "../catalogs/SettingsFields";
import { ListField } from "../items/typed-fields";
import { reachesOneCatalog } from "./sources";

export interface SourceProps {
  source: IngestionSource;
  violations: Record<string, string>;
  onChange: (changes: Partial<IngestionSource>) => void;
}

/** Where a source is, and how to reach it. */
export function SourceFields(props: SourceProps) {
  const provider = useProviders().find(props.source.provider);
  return provider ? <ProviderFields provider={provider} {...props} /> : <RegisteredCatalog {...props} />;
}

function RegisteredCatalog({ source, violations, onChange }: SourceProps) {
  const list = useAll(CatalogService.method.listCatalogs, { parent }, (page) => page.catalogs);
  const options = list.items
    .filter(({ provider }) => provider !== MANAGED_PROVIDER)
    .map(({ name, provider }) => ({
      value: lastPart(name),
      label: `${lastPart(name)} (${providerTitle(provider)})`,
    }));
  const prompt = options.length || list.isLoading ? "Choose a catalog" : "No catalog is registered";
  return (
    <>
      <SelectField
        label="Catalog"
        required
        value={source.catalog}
        error={violations.catalog}
        options={[{ value: "", label: prompt }, ...options]}
        onChange={(catalog) => onChange({ catalog })}
      />
      <ErrorNotice error={list.error} onRetry={list.refetch} />
    </>
  );
}

function ProviderFields({ provider, source, violations, onChange }: SourceProps & { provider: Provider }) {
  return (
    <>
      {reachesOneCatalog(provider) && (
        <TextField
          label="Catalog name"
          required
          hint="The first run registers the source under this name, as read-only."
          error={violations.catalog}
          value={source.catalog}
          onChange={(catalog) => onChange({ catalog })}
        />
      )}
      <ConnectionChoice
        provider={provider}
        value={source.connection}
        onChange={(connection) => onChange({ connection })}
      />
      <SettingsFields
        provider={provider}
        // An ingestion chooses among a server's catalogs with the fields below.
        offers={({ key, perCatalog }) => key !== "remote-catalog" && (perCatalog || !source.connection)}
        values={source.properties}
        violations={violations}
        onChange={(properties) => onChange({ properties })}
      />
      {provider.manyCatalogs && (
        <div className="columns">
          <ListField
            label="Catalogs"
            placeholder="All"
            hint="Separated by commas."
            value={source.catalogs}
            onChange={(catalogs) => onChange({ catalogs })}
          />
          <ListField
            label="Except"
            placeholder="The provider's own"
            value={source.excludeCatalogs?.names ?? []}
            onChange={(names) =>
              onChange({ excludeCatalogs: names.length ? create(NameListSchema, { names }) : undefined })
            }
          />
          <TextField
            label="Catalog prefix"
            hint="Put before each name in Tarn."
            error={violations.catalog_prefix}
            value={source.catalogPrefix}
            onChange={(catalogPrefix) => onChange({ catalogPrefix })}
          />
        </div>
      )}
    </>
  );
}
