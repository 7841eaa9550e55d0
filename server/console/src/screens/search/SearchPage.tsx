import { SearchX } from "lucide-react";
import type { SearchAssetsResponse, SearchResult } from "@proto/search_pb";
import {
  Button,
  Checkbox,
  DataTable,
  EmptyState,
  kindOf,
  LinkButton,
  Page,
  ResourceLink,
  SearchField,
  sentenceCase,
  useParam,
  type TableColumn,
} from "@/ui";
import { TagBadges } from "../governance/TagBadges";
import { hasFilter, toggleFilter } from "./filters";
import styles from "./SearchPage.module.css";
import { countText, useSearch } from "./useSearch";

const COLUMNS: TableColumn<SearchResult>[] = [
  {
    header: "Asset",
    cell: ({ asset, comment, matchedColumns }) => (
      <>
        <ResourceLink name={asset?.name ?? ""} />
        <div className={`muted small truncate ${styles.detail}`}>
          {matchedColumns.length > 0 ? (
            <>
              Columns: <code>{matchedColumns.join(", ")}</code>
            </>
          ) : (
            comment
          )}
        </div>
      </>
    ),
  },
  {
    header: "Kind",
    width: 90,
    cell: ({ asset }) => <span className="muted">{kindOf(asset?.name ?? "").label}</span>,
  },
  { header: "Provider", width: 130, cell: ({ provider }) => <span className="muted">{provider}</span> },
  { header: "Tags", width: "22%", cell: ({ tags }) => <TagBadges tags={tags} /> },
];

export function SearchPage() {
  const [query, setQuery] = useParam("q");
  const results = useSearch(query, 100);
  const page = results.firstPage;
  const empty = query ? (
    <EmptyState
      icon={SearchX}
      title="Nothing matches"
      action={<Button onClick={() => setQuery("")}>Clear the search</Button>}
    >
      An asset must have every word. Only what is in the index is searched.
    </EmptyState>
  ) : (
    <EmptyState
      icon={SearchX}
      title="The index is empty"
      action={<LinkButton to="/ingestions">Go to ingestions</LinkButton>}
    >
      An ingestion fills it from your sources.
    </EmptyState>
  );
  return (
    <Page title="Search" fill>
      <div className="row">
        <SearchField
          label="Search the index"
          placeholder="Words, or filters such as kind:view and column:email"
          className="grow"
          value={query}
          onChange={setQuery}
        />
        <span className={`muted numeric ${styles.total}`} role="status">
          {page && `${countText(page.totalSize, page)} ${page.totalSize === 1 ? "result" : "results"}`}
        </span>
      </div>
      <div className={styles.body} aria-busy={results.isStale}>
        {page && page.totalSize > 0 && <Facets page={page} query={query} onChange={setQuery} />}
        <div className="stack grow">
          <DataTable
            label="Results"
            fill
            columns={COLUMNS}
            list={results}
            rowKey={({ asset }) => asset?.id ?? ""}
            empty={empty}
          />
        </div>
      </div>
    </Page>
  );
}

function Facets({
  page,
  query,
  onChange,
}: {
  page: SearchAssetsResponse;
  query: string;
  onChange: (query: string) => void;
}) {
  return (
    <aside className={styles.facets} aria-label="Filters">
      {page.facets
        .filter(({ values }) => values.length > 0)
        .map(({ field, values }) => (
          <fieldset key={field}>
            <legend>{sentenceCase(field)}</legend>
            {values.map(({ value, count }) => (
              <div key={value} className="row">
                <Checkbox
                  className="grow"
                  label={value}
                  checked={hasFilter(query, field, value)}
                  onChange={() => onChange(toggleFilter(query, field, value))}
                />
                <span className="muted small numeric">{countText(count, page)}</span>
              </div>
            ))}
          </fieldset>
        ))}
    </aside>
  );
}
