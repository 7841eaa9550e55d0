import type { IngestionSource } from "@proto/source_pb";
import { lastPart } from "@/api";
import { Badge, Card, Facts, SafeLink } from "@/ui";
import { sourceKind, sourceTitle } from "./sources";

function lines(texts: string[] = []) {
  return texts.length > 0 && <code className="prose">{texts.join("\n")}</code>;
}

function leftOut(source: IngestionSource): string {
  const { includeColumns, includeVolumes, includeFunctions, includeModels } = source;
  const switches = {
    columns: includeColumns,
    volumes: includeVolumes,
    functions: includeFunctions,
    models: includeModels,
  };
  return Object.entries(switches)
    .flatMap(([what, isIncluded]) => (isIncluded === false ? [what] : []))
    .join(", ");
}

/** Sources as they are, or as a run found them. */
export function SourceCards({ sources }: { sources: readonly IngestionSource[] }) {
  return sources.map((source, place) => {
    const { tags, externalLinks, holdRemovalsAbove } = source;
    const settings = Object.entries(source.properties).map(([key, value]) => `${key}: ${value}`);
    const badges = tags.map((tag) => <Badge key={tag}>{tag}</Badge>);
    const links = externalLinks.map(({ name, url }, place) => (
      <SafeLink key={place} href={url}>
        {name}
      </SafeLink>
    ));
    return (
      <Card key={place} title={sourceTitle(source)}>
        <Facts
          entries={[
            ["Source", sourceKind(source)],
            ["Connection", lastPart(source.connection)],
            ["Settings", lines(settings.sort())],
            ["Catalogs", source.catalogs.join(", ")],
            ["Except catalogs", source.excludeCatalogs?.names.join(", ")],
            ["Catalog prefix", source.catalogPrefix],
            ["Include", lines(source.filter?.include) || "Everything"],
            ["Exclude", lines(source.filter?.exclude)],
            ["Leaves out", leftOut(source)],
            ["Tags", tags.length > 0 && <div className="row wrap">{badges}</div>],
            ["Links", links.length > 0 && <div className="row wrap">{links}</div>],
            [
              "Holds removals above",
              holdRemovalsAbove !== undefined && `${Math.round(holdRemovalsAbove * 100)}%`,
            ],
          ]}
        />
      </Card>
    );
  });
}
