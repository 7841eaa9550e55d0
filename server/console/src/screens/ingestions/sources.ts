import { create } from "@bufbuild/protobuf";
import type { Provider } from "@proto/provider_pb";
import { IngestionSourceSchema, type IngestionSource } from "@proto/source_pb";
import { providerTitle } from "../catalogs/providers";

/** A source without a provider discovers a catalog that is already registered. */
export function newSource(provider: string, catalog = ""): IngestionSource {
  return create(IngestionSourceSchema, { provider, catalog });
}

export function sourceKind({ provider }: IngestionSource): string {
  return provider ? providerTitle(provider) : "Registered catalog";
}

export function sourceTitle(source: IngestionSource): string {
  return source.catalog || sourceKind(source);
}

export function reachesOneCatalog({ catalogType, manyCatalogs }: Provider): boolean {
  return Boolean(catalogType) && !manyCatalogs;
}

/** The server's objections to one source, by the paths of its fields. */
export function violationsOfSource(all: Record<string, string>, place: number): Record<string, string> {
  const prefix = `sources[${place}].`;
  const own = Object.entries(all).filter(([path]) => path.includes(prefix));
  return Object.fromEntries(
    own.map(([path, problem]) => [path.slice(path.indexOf(prefix) + prefix.length), problem]),
  );
}

/** A source that is not saved yet, as it may be shown. */
export function withoutSecrets(source: IngestionSource, provider: Provider | undefined): IngestionSource {
  const isSecret = (key: string) =>
    provider?.settings.some((setting) => setting.key === key && setting.secret);
  const shown = Object.entries(source.properties).map(([key, value]): [string, string] => [
    key,
    isSecret(key) ? "******" : value.replace(/(:\/\/[^:/]*:).*@/, "$1******@"),
  ]);
  return { ...source, properties: Object.fromEntries(shown) };
}
