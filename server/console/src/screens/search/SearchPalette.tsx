import { ArrowRight, Search } from "lucide-react";
import { useId, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { useNavigate } from "react-router";
import type { SearchAssetsResponse, SearchResult } from "@proto/search_pb";
import { fullNameOf, lastPart, parentOf } from "@/api";
import { pathOf, paths } from "@/app/paths";
import { ErrorNotice, KindIcon, kindOf, Modal, ModalTitle } from "@/ui";
import { filterText, hasFilter, toggleFilter } from "./filters";
import styles from "./SearchPalette.module.css";
import { countText, useSearch } from "./useSearch";

const SHOWN = 8;
const VALUES_PER_FACET = 2;

export function SearchPalette({ onClose }: { onClose: () => void }) {
  const id = useId();
  const input = useRef<HTMLInputElement>(null);
  const navigate = useNavigate();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const { items, firstPage, error, isStale } = useSearch(query, SHOWN);

  const options: { to: string; content: ReactNode }[] = [
    ...items
      .slice(0, SHOWN)
      .map((result) => ({ to: pathOf(result.asset?.name ?? ""), content: <Result result={result} /> })),
    {
      to: paths.search(query.trim()),
      content: (
        <>
          <ArrowRight className="muted" /> Show all results{" "}
          {firstPage && <span className="muted">{countText(firstPage.totalSize, firstPage)}</span>}
        </>
      ),
    },
  ];
  const chosen = Math.min(active, options.length - 1);

  function go(to: string) {
    onClose();
    void navigate(to);
  }
  function search(next: string) {
    setQuery(next);
    setActive(0);
    input.current?.focus();
  }
  function handleKey(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setActive((chosen + step + options.length) % options.length);
    // What is listed may still answer an earlier query, and must not be opened for this one.
    else if (event.key === "Enter" && !event.nativeEvent.isComposing)
      go(options.at(isStale ? -1 : chosen)?.to ?? "/search");
    else return;
    event.preventDefault();
  }

  return (
    <Modal onClose={onClose} closesOutside className={styles.palette}>
      <ModalTitle className="visually-hidden">Search</ModalTitle>
      <div className={styles.query}>
        <Search size={18} className="muted" />
        <input
          ref={input}
          role="combobox"
          aria-label="Search the index"
          aria-expanded
          aria-controls={id}
          aria-activedescendant={`${id}-${chosen}`}
          placeholder="Search tables, columns, descriptions and tags"
          autoComplete="off"
          spellCheck={false}
          value={query}
          onChange={(event) => search(event.target.value)}
          onKeyDown={handleKey}
        />
      </div>
      {firstPage && <FacetChips page={firstPage} query={query} onChange={search} />}
      {error && (
        <div className={styles.note}>
          <ErrorNotice error={error} />
        </div>
      )}
      {firstPage?.totalSize === 0 && (
        <p className={`muted ${styles.note}`} role="status">
          Nothing in the index matches.
        </p>
      )}
      <div id={id} role="listbox" aria-label="Results" aria-busy={isStale} className={styles.results}>
        {options.map(({ to, content }, place) => (
          <div
            key={to}
            id={`${id}-${place}`}
            role="option"
            aria-selected={place === chosen}
            onPointerMove={() => setActive(place)}
            onClick={() => go(to)}
          >
            {content}
          </div>
        ))}
      </div>
      <div className={styles.help}>
        <span>
          <kbd>↑</kbd> <kbd>↓</kbd> choose
        </span>
        <span>
          <kbd>Enter</kbd> open
        </span>
        <span className="push truncate">
          Narrow with <code>kind:</code> <code>catalog:</code> <code>tag:</code> <code>column:</code>
        </span>
      </div>
    </Modal>
  );
}

function Result({ result: { asset, matchedColumns } }: { result: SearchResult }) {
  const name = asset?.name ?? "";
  return (
    <>
      <KindIcon name={name} />
      <strong className="truncate">{lastPart(name)}</strong>{" "}
      <span className="muted truncate grow">
        {name.includes("/schemas/") && fullNameOf(parentOf(name))}
        {matchedColumns.length > 0 && ` · ${matchedColumns.join(", ")}`}
      </span>{" "}
      <span className="muted small">{kindOf(name).label}</span>
    </>
  );
}

function FacetChips({
  page,
  query,
  onChange,
}: {
  page: SearchAssetsResponse;
  query: string;
  onChange: (query: string) => void;
}) {
  const chips = page.facets.flatMap(({ field, values }) =>
    values
      .map(({ value, count }) => ({ field, value, count, isOn: hasFilter(query, field, value) }))
      // A value that every match has would narrow nothing.
      .filter(({ count, isOn }, place) => isOn || (place < VALUES_PER_FACET && count < page.totalSize)),
  );
  if (chips.length === 0) return null;
  return (
    <div className={styles.facets} role="group" aria-label="Filters">
      {chips.map(({ field, value, count, isOn }) => (
        <button
          key={`${field}:${value}`}
          type="button"
          aria-pressed={isOn}
          onClick={() => onChange(`${toggleFilter(query, field, value)} `)}
        >
          {filterText(field, value)} <span className="muted">{countText(count, page)}</span>
        </button>
      ))}
    </div>
  );
}
