import { SearchService, type SearchAssetsResponse, type SearchResult } from "@proto/search_pb";
import { parent, usePaged } from "@/api";
import type { PagedList } from "@/api/hooks";
import { formatCount, useDebounced } from "@/ui";
import { withoutOpenFilter } from "./filters";

/** Searches as the query is typed. */
export function useSearch(typed: string, pageSize: number): PagedList<SearchResult, SearchAssetsResponse> {
  const settled = useDebounced(typed, 120);
  const request = { parent, query: withoutOpenFilter(settled), includeFacets: true, pageSize };
  const results = usePaged(SearchService.method.searchAssets, request, (page) => page.results, {
    keepPrevious: true,
  });
  return { ...results, isStale: results.isStale || settled !== typed };
}

/** A count from a search, which may have stopped counting early. */
export function countText(count: number, page: SearchAssetsResponse): string {
  return formatCount(count) + (page.countsAreLowerBounds ? "+" : "");
}
