import {
  create,
  toJson,
  type DescMessage,
  type DescMethod,
  type DescMethodServerStreaming,
  type DescMethodUnary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type QueryKey,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { notify } from "@/ui/notifications";
import { call, listAll, nextPageToken, stream } from "./client";
import { Code, hasCode, messageOf } from "./errors";

/** The key of the query that says who is signed in. */
export const SESSION: QueryKey = ["session"];

function checkSession(error: unknown): void {
  if (hasCode(error, Code.Unauthenticated))
    void queryClient.invalidateQueries({ queryKey: SESSION }, { cancelRefetch: false });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, query) => query.queryKey !== SESSION && checkSession(error),
  }),
  mutationCache: new MutationCache({ onError: checkSession }),
  defaultOptions: {
    // The server retries sources itself, and may well be on this machine while the network is down.
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Reads all that is on the screen again. */
export function refreshAll(): Promise<void> {
  return queryClient.invalidateQueries({ predicate: (query) => query.queryKey !== SESSION });
}

/** A request, or a falsy value while there is nothing to ask. */
type Request<I extends DescMessage> = MessageInitShape<I> | undefined | null | false | "";

interface ReadOptions<Data> {
  /** Milliseconds between reads. */
  poll?: number | false | ((data: Data | undefined) => number | false);
  /** Show the last answer while that to a changed request is on its way. */
  keepPrevious?: boolean;
  /** For how many milliseconds an answer is reused without asking again. */
  staleTime?: number;
}

export function keyOf(method: DescMethod, request: object | undefined | null | false | ""): QueryKey {
  return [
    method.parent.name,
    method.name,
    request ? toJson(method.input, create(method.input, request as never)) : null,
  ];
}

function settings<Data>(request: unknown, { poll, keepPrevious, staleTime }: ReadOptions<Data>) {
  return {
    enabled: Boolean(request),
    staleTime,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    refetchInterval: ({ state }: { state: { data?: Data } }) =>
      typeof poll === "function" ? poll(state.data) : (poll ?? false),
  };
}

export function useRpc<I extends DescMessage, O extends DescMessage>(
  method: DescMethodUnary<I, O>,
  request: Request<I>,
  options: ReadOptions<MessageShape<O>> = {},
): UseQueryResult<MessageShape<O>> {
  return useQuery<MessageShape<O>>({
    queryKey: keyOf(method, request),
    queryFn: ({ signal }) => call(method, request as MessageInitShape<I>, signal),
    ...(settings(request, options) as object),
  });
}

/** What a list on the screen needs to know of where its items come from. */
export interface List<Item> {
  items: Item[];
  isLoading: boolean;
  error: Error | null;
  refetch: () => void;
  hasMore: boolean;
  loadMore: () => void;
}

type ListOptions = Omit<ReadOptions<never>, "poll"> & { poll?: number | false };

export interface PagedList<Item, Page> extends List<Item> {
  firstPage: Page | undefined;
  /** The items answer an earlier request. */
  isStale: boolean;
}

/** A list that is read page by page, as it is scrolled. */
export function usePaged<I extends DescMessage, O extends DescMessage, Item>(
  method: DescMethodUnary<I, O>,
  request: Request<I>,
  itemsOf: (page: MessageShape<O>) => Item[],
  options: ListOptions = {},
): PagedList<Item, MessageShape<O>> {
  const readPage = (previous: MessageShape<O> | null, signal: AbortSignal) =>
    call(method, { ...(request as MessageInitShape<I>), pageToken: nextPageToken(previous ?? {}) }, signal);
  return usePages(request ? [...keyOf(method, request), "paged"] : undefined, readPage, itemsOf, options);
}

/** As `usePaged`, for pages that take more than one plain call. */
export function usePages<Page extends object, Item>(
  key: QueryKey | undefined,
  readPage: (previous: Page | null, signal: AbortSignal) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
  options: ListOptions = {},
): PagedList<Item, Page> {
  const query = useInfiniteQuery({
    queryKey: key ?? [],
    queryFn: ({ pageParam, signal }) => readPage(pageParam as Page | null, signal),
    initialPageParam: null as Page | null,
    getNextPageParam: (page: Page) => (nextPageToken(page) ? page : undefined),
    ...(settings(key, options) as object),
  });
  const { data, hasNextPage, isFetching, error, fetchNextPage } = query;
  // eslint-disable-next-line react-hooks/exhaustive-deps -- `itemsOf` only picks a field
  const items = useMemo(() => data?.pages.flatMap(itemsOf) ?? [], [data]);

  // A page may be empty and still have a successor.
  const lastPage = data?.pages.at(-1);
  const skipsPage = hasNextPage && !error && lastPage !== undefined && itemsOf(lastPage).length === 0;
  useEffect(() => {
    if (skipsPage && !isFetching) void fetchNextPage();
  }, [skipsPage, isFetching, fetchNextPage, lastPage]);

  return {
    items,
    firstPage: data?.pages[0],
    isStale: query.isPlaceholderData,
    isLoading: query.isLoading || (skipsPage && items.length === 0),
    error,
    refetch: () => void query.refetch(),
    hasMore: hasNextPage,
    loadMore: () => {
      if (hasNextPage && !error) void fetchNextPage({ cancelRefetch: false });
    },
  };
}

const NOTHING: never[] = [];

/** A whole list at once, for short ones and for the options of a field. */
export function useAll<I extends DescMessage, O extends DescMessage, Item>(
  method: DescMethodUnary<I, O>,
  request: Request<I>,
  itemsOf: (page: MessageShape<O>) => Item[],
  options: ListOptions = {},
): List<Item> {
  const { data, isLoading, error, refetch } = useQuery({
    queryKey: [...keyOf(method, request), "all"],
    queryFn: ({ signal }) => listAll(method, request as MessageInitShape<I>, (page) => [page], signal),
    ...(settings(request, options) as object),
  });
  // eslint-disable-next-line react-hooks/exhaustive-deps -- `itemsOf` only picks a field
  const items = useMemo(() => data?.flatMap(itemsOf) ?? NOTHING, [data]);
  return { items, isLoading, error, refetch: () => void refetch(), hasMore: false, loadMore: () => {} };
}

interface ActionOptions<Input, Result> {
  /** Announced when it succeeds. */
  success?: string | ((result: Result, input: Input) => string);
  onSuccess?: (result: Result, input: Input) => unknown;
  /** The caller shows `error` itself. Otherwise a failure is announced, and stays until it is dismissed. */
  inlineError?: boolean;
  /** It changes nothing, so the screen need not be read again. */
  readOnly?: boolean;
}

/** Something that a person asks for. Afterwards, all that is on the screen is read again. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  { success, onSuccess, inlineError, readOnly }: ActionOptions<Input, Result> = {},
): UseMutationResult<Result, Error, Input> {
  return useMutation({
    mutationFn: (input: Input) => act(input),
    onSuccess: async (result, input) => {
      if (success) notify.success(typeof success === "string" ? success : success(result, input));
      await onSuccess?.(result, input);
    },
    onError: (error) => {
      if (!inlineError) notify.error(messageOf(error));
    },
    onSettled: () => {
      if (!readOnly) void refreshAll();
    },
  });
}

interface Watched<Message> {
  latest?: Message;
  error?: Error;
  ended: boolean;
}

/** The newest message of a server stream, for as long as the component is shown. */
export function useWatch<I extends DescMessage, O extends DescMessage>(
  method: DescMethodServerStreaming<I, O>,
  request: Request<I>,
): Watched<MessageShape<O>> & { retry: () => void } {
  const [attempt, setAttempt] = useState(0);
  const key = JSON.stringify(keyOf(method, request));
  const [state, setState] = useState<Watched<MessageShape<O>> & { key?: string }>({ ended: false });
  const watch = useEffectEvent(async (signal: AbortSignal) => {
    if (!request) return;
    let latest: MessageShape<O> | undefined;
    try {
      for await (latest of stream(method, request, signal)) setState({ key, latest, ended: false });
      setState({ key, latest, ended: true });
    } catch (error) {
      checkSession(error);
      if (!signal.aborted) setState({ key, latest, error: error as Error, ended: true });
    }
  });
  useEffect(() => {
    const hangUp = new AbortController();
    // eslint-disable-next-line react-hooks/set-state-in-effect -- state is set only as messages arrive
    void watch(hangUp.signal);
    return () => hangUp.abort();
  }, [key, attempt]);
  return { ...(state.key === key ? state : { ended: false }), retry: () => setAttempt(attempt + 1) };
}
