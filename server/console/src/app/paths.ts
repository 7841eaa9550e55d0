import {
  assetName,
  collectionOf,
  fullNameOf,
  lastPart,
  parent,
  resourceName,
  splitFullName,
} from "@/api/names";

const dotted = (name: string) => encodeURIComponent(fullNameOf(name));
const own = (name: string) => encodeURIComponent(lastPart(name));

export function withQuery(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The address of each view that another screen links to. Each takes a resource name. */
export const paths = {
  search: (query: string) => withQuery("/search", { q: query }),
  explore: (namespace: string) => `/explore/${dotted(namespace)}`,
  asset: (name: string) => `/asset/${collectionOf(name)}/${dotted(name)}`,
  lineage: (name: string, column?: string) =>
    withQuery("/lineage", { asset: name.slice(parent.length + 1), column }),
  catalog: (name: string) => `/catalogs/${own(name)}`,
  ingestion: (name: string) => `/ingestions/${own(name)}`,
  run: (name: string) => `/runs/${own(name)}`,
  label: (name: string) => withQuery("/labels", { open: lastPart(name) }),
  tap: (name: string) => `/taps/${own(name)}`,
  pipeline: (name: string) => `/pipelines/${own(name)}`,
  onboarding: (name: string) => `/onboard/${own(name)}`,
  flow: (name: string) => `/flows/${dotted(name)}`,
  artifact: (name: string) => `/artifacts/${dotted(name)}`,
  sql: (sql: string) => withQuery("/sql", { sql }),
};

const BY_COLLECTION: Record<string, (name: string) => string> = {
  catalogs: paths.explore,
  schemas: paths.explore,
  ingestions: paths.ingestion,
  runs: paths.run,
  labels: paths.label,
  taps: paths.tap,
  pipelines: paths.pipeline,
  onboardings: paths.onboarding,
  flows: paths.flow,
  artifacts: paths.artifact,
};

/** The page of a catalog, schema, asset, item or run. */
export function pathOf(name: string): string {
  return (BY_COLLECTION[collectionOf(name)] ?? paths.asset)(name);
}

/** The resource that the last two segments of `paths.asset` stand for. */
export function assetInPath(collection: string, fullName: string): string {
  const isInSchema = collection !== "buckets" && collection !== "jobs";
  return isInSchema ? assetName(collection, splitFullName(fullName)) : resourceName(collection, fullName);
}
