import clsx from "clsx";
import { ChevronRight, CircleAlert, LoaderCircle } from "lucide-react";
import { createContext, use, useState, type CSSProperties, type ReactNode } from "react";
import { Link } from "react-router";
import { CatalogType } from "@proto/catalog_pb";
import { lastPart, messageOf, type List } from "@/api";
import { pathOf } from "@/app/paths";
import { enumLabel, KindIcon } from "@/ui";
import { CATALOG_TYPES, useCatalogs } from "./catalogs";
import styles from "./CatalogTree.module.css";
import { useTreeKeyboard } from "./useTreeKeyboard";
import { useAssets, useLive, useSchemas } from "./views";

const Shown = createContext("");

/** Catalogs by type. A branch is read when it is opened, and fails by itself. */
export function CatalogTree({ shown }: { shown: string }) {
  const catalogs = useCatalogs();
  const keyboard = useTreeKeyboard();
  return (
    <div role="tree" aria-label="Catalogs" className={styles.tree} {...keyboard}>
      <Shown value={shown}>
        {CATALOG_TYPES.map((type) => {
          const members = catalogs.items.filter((catalog) => catalog.type === type);
          const label = enumLabel(CatalogType, type);
          return (
            members.length > 0 && (
              <div key={type} role="group" aria-label={label}>
                <div className={styles.heading} aria-hidden>
                  {label}
                </div>
                {members.map(({ name, inUse, provider }) => (
                  <Item
                    key={name}
                    name={name}
                    label={lastPart(name)}
                    note={inUse ? provider : "disabled"}
                    level={1}
                  >
                    {inUse && <Schemas catalog={name} />}
                  </Item>
                ))}
              </div>
            )
          );
        })}
        <ListEnd list={catalogs} level={0} empty="No catalogs yet" />
      </Shown>
    </div>
  );
}

function Schemas({ catalog }: { catalog: string }) {
  const schemas = useSchemas(catalog);
  return (
    <>
      {schemas.items.map(({ name, path }) => (
        <Item key={name} name={name} label={path.join(".")} level={2}>
          <Assets schema={name} />
        </Item>
      ))}
      <ListEnd list={schemas} level={2} empty="No schemas" />
    </>
  );
}

function Assets({ schema }: { schema: string }) {
  const assets = useAssets(schema);
  return (
    <>
      {assets.items.map(({ name, shortName }) => (
        <Item key={name} name={name} label={shortName} level={3} />
      ))}
      <ListEnd list={assets} level={3} empty="Empty" />
    </>
  );
}

function rowProps(level: number) {
  return {
    role: "treeitem",
    tabIndex: -1,
    "aria-level": Math.max(level, 1),
    style: { "--level": level } as CSSProperties,
  };
}

function Item({
  name,
  label,
  note,
  level,
  children,
}: {
  name: string;
  label: string;
  note?: string;
  level: number;
  children?: ReactNode;
}) {
  const shown = use(Shown);
  const { keep } = useLive();
  const leadsToShown = `${shown}/`.startsWith(`${name}/`);
  const [state, setState] = useState({ isOpen: leadsToShown, shown });
  // Going to something opens the way to it. Nothing closes by itself.
  if (state.shown !== shown) setState({ isOpen: state.isOpen || leadsToShown, shown });
  const { isOpen } = state;
  return (
    <>
      <Link
        to={keep(pathOf(name))}
        className={styles.row}
        title={label}
        aria-label={label}
        aria-selected={name === shown}
        aria-expanded={children ? isOpen : undefined}
        {...rowProps(level)}
      >
        <span
          className={styles.toggle}
          data-toggle
          onClick={(event) => {
            if (!children) return;
            event.preventDefault();
            setState({ isOpen: !isOpen, shown });
          }}
        >
          {children && <ChevronRight size={14} />}
        </span>
        <KindIcon name={name} />
        <span className="truncate">{label}</span>
        {note && <span className={styles.note}>{note}</span>}
      </Link>
      {children && isOpen && (
        <div role="group" aria-label={label}>
          {children}
        </div>
      )}
    </>
  );
}

function ListEnd({ list, level, empty }: { list: List<unknown>; level: number; empty: string }) {
  const props = { ...rowProps(level), className: clsx(styles.row, styles.status) };
  if (list.error) {
    return (
      <button type="button" {...props} onClick={list.refetch}>
        <CircleAlert size={14} className={styles.problem} />
        <span>
          {messageOf(list.error)} <span className={styles.action}>Try again</span>
        </span>
      </button>
    );
  }
  if (list.isLoading)
    return (
      <div {...props} aria-busy>
        <LoaderCircle size={14} className="spin" /> Loading…
      </div>
    );
  if (list.hasMore)
    return (
      <button type="button" {...props} onClick={list.loadMore}>
        <span className={styles.action}>Show more</span>
      </button>
    );
  return list.items.length === 0 && <div {...props}>{empty}</div>;
}
