import { View, type Asset } from "@proto/asset_pb";
import { AssetService } from "@proto/asset_service_pb";
import { SchemaService, type Schema } from "@proto/schema_pb";
import { call, reasonOf } from "@/api";
import { usePages, type PagedList } from "@/api/hooks";
import { withQuery } from "@/app/paths";
import { useParam } from "@/ui";

/** Whether the address asks for the source's own answers, and a way to keep that in links. */
export function useLive(): {
  isLive: boolean;
  setLive: (isLive: boolean) => void;
  keep: (path: string) => string;
} {
  const [view, setView] = useParam("view");
  const isLive = view === "live";
  return {
    isLive,
    setLive: (next) => setView(next ? "live" : ""),
    keep: (path) => withQuery(path, { view: isLive ? view : undefined }),
  };
}

/** Reads from the index where there is one, and otherwise from the source. */
export async function readFrom<Reply>(
  isLive: boolean,
  read: (view: View) => Promise<Reply>,
): Promise<Reply & { view: View }> {
  const view = isLive ? View.LIVE : View.INDEXED;
  try {
    return { ...(await read(view)), view };
  } catch (error) {
    if (isLive || reasonOf(error) !== "NOT_INDEXED") throw error;
    return readFrom(true, read);
  }
}

interface Listed<Item> {
  items: Item[];
  nextPageToken: string;
}

export type Listing<Item> = PagedList<Item, Listed<Item> & { view: View }>;

function useListing<Item>(
  parent: string,
  pageSize: number,
  list: (
    request: { parent: string; view: View; pageSize: number; pageToken?: string },
    signal: AbortSignal,
  ) => Promise<Listed<Item>>,
): Listing<Item> {
  const { isLive } = useLive();
  return usePages<Listed<Item> & { view: View }, Item>(
    ["listing", parent, isLive, pageSize],
    // A token is good only for the view that gave it.
    (previous, signal) =>
      readFrom(previous ? previous.view === View.LIVE : isLive, (view) =>
        list({ parent, view, pageSize, pageToken: previous?.nextPageToken }, signal),
      ),
    (page) => page.items,
  );
}

export function useSchemas(catalog: string, pageSize = 100): Listing<Schema> {
  return useListing(catalog, pageSize, async (request, signal) => {
    const { schemas, nextPageToken } = await call(SchemaService.method.listSchemas, request, signal);
    return { items: schemas, nextPageToken };
  });
}

/** What lists show of an asset. The rest is let go, since a schema may hold tens of thousands. */
export interface AssetRow extends Pick<Asset, "name" | "shortName"> {
  description: string;
  tags: string[];
  columnCount: number;
}

export function useAssets(schema: string, pageSize = 100): Listing<AssetRow> {
  return useListing(schema, pageSize, async (request, signal) => {
    const { assets, nextPageToken } = await call(AssetService.method.listAssets, request, signal);
    const items = assets.map(({ name, shortName, comment, index, columns }) => ({
      name,
      shortName,
      description: index?.description || comment,
      tags: index?.tags ?? [],
      columnCount: columns.length,
    }));
    return { items, nextPageToken };
  });
}
