import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { PostgreSQL, type SQLConfig } from "@codemirror/lang-sql";
import { syntaxTree } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { SearchService } from "@proto/search_pb";
import type { ManagedTable } from "@proto/table_pb";
import { call, parent, partsOf } from "@/api";
import { sqlName } from "./sql-names";

const WORD = /[\p{L}\p{N}_]*/u;
/** The providers whose tables a query can read from storage. */
const FEDERATED = "kind:table provider:unitycatalog provider:hive";

function columnsOf(table: ManagedTable): Completion[] {
  return (table.asset?.columns ?? []).map(({ name, dataType }) => ({
    label: name,
    apply: sqlName([name]),
    detail: dataType,
    boost: 2,
  }));
}

function namespaceOf(tables: readonly ManagedTable[]): SQLConfig["schema"] {
  const keyOf = (parts: string[]) => parts.map((part) => part.replaceAll(".", "\\.")).join(".");
  return Object.fromEntries(
    tables.flatMap((table) => {
      const parts = partsOf(table.name);
      const spellings = [parts];
      if (parts[0] === "General") spellings.push(parts.slice(1));
      if (parts[0] === "General" && parts[1] === "default") spellings.push(parts.slice(2));
      return spellings.map((spelling) => [keyOf(spelling), columnsOf(table)]);
    }),
  );
}

/** The word that is being typed, unless it follows a dot or is no name. */
function bareWord(context: CompletionContext): { from: number; text: string } | undefined {
  const word = context.matchBefore(WORD);
  const within = syntaxTree(context.state).resolveInner(context.pos, -1).name;
  if (!word || (!word.text && !context.explicit) || /String|Comment|Quoted/.test(within)) return undefined;
  return context.state.sliceDoc(word.from - 1, word.from) === "." ? undefined : word;
}

/** The columns of the tables that the query names anywhere, which need no alias. */
function mentionedColumns(
  tables: readonly ManagedTable[],
  context: CompletionContext,
): CompletionResult | null {
  const word = bareWord(context);
  if (!word) return null;
  const words = new Set(
    context.state.doc
      .toString()
      .toLowerCase()
      .split(/[\s.,;()"]+/),
  );
  const mentioned = tables.filter(({ asset }) => words.has(asset?.shortName.toLowerCase() ?? "."));
  return { from: word.from, options: mentioned.flatMap(columnsOf), validFor: /^\w*$/ };
}

/** Other catalogs may hold any number of tables, so theirs come from the search index. */
async function federatedTables(context: CompletionContext): Promise<CompletionResult | null> {
  const word = bareWord(context);
  if (!word?.text || !context.matchBefore(/\b(from|join)\s+\S*/i)) return null;
  const request = { parent, query: `${FEDERATED} ${word.text}`, pageSize: 20 };
  const page = await call(SearchService.method.searchAssets, request).catch(() => undefined);
  const options = page?.results.flatMap(({ asset, provider }) =>
    asset ? { label: sqlName(partsOf(asset.name)), detail: provider } : [],
  );
  return { from: word.from, options: options ?? [] };
}

/** The editor's settings that complete the names of tables and columns. */
export function completionOf(tables: readonly ManagedTable[]): {
  sqlConfig: SQLConfig;
  extensions: Extension;
} {
  const sources = [(context: CompletionContext) => mentionedColumns(tables, context), federatedTables];
  return {
    sqlConfig: { schema: namespaceOf(tables) },
    extensions: sources.map((autocomplete) => PostgreSQL.language.data.of({ autocomplete })),
  };
}
