import clsx from "clsx";
import { useId, type KeyboardEvent, type ReactNode } from "react";
import { formatCount } from "./format";
import styles from "./Tabs.module.css";
import { useParam, useSetParams } from "./url-state";

export interface Tab {
  id: string;
  label: string;
  count?: number | bigint;
  /** Mounted only while the tab is chosen. */
  content: ReactNode;
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Tabs whose choice is kept in the address. The first is the default. */
export function Tabs({
  label,
  tabs,
  param = "tab",
  fill,
}: {
  label: string;
  tabs: (Tab | false | undefined)[];
  param?: string;
  fill?: boolean;
}) {
  const id = useId();
  const [wanted] = useParam(param);
  const setParams = useSetParams();
  const shown = tabs.filter((tab): tab is Tab => Boolean(tab));
  const chosen = shown.find((tab) => tab.id === wanted) ?? shown[0];

  function moveByArrow(event: KeyboardEvent<HTMLElement>) {
    const step = STEPS[event.key];
    if (!step || !chosen) return;
    const next = event.currentTarget.children[
      (shown.indexOf(chosen) + step + shown.length) % shown.length
    ] as HTMLElement;
    next.focus();
    next.click();
  }

  return (
    <div className={clsx("stack", fill && styles.fill)}>
      <div role="tablist" aria-label={label} className={styles.list} onKeyDown={moveByArrow}>
        {shown.map((tab) => (
          <button
            key={tab.id}
            type="button"
            role="tab"
            id={`${id}-${tab.id}`}
            aria-selected={tab === chosen}
            aria-controls={tab === chosen ? id : undefined}
            tabIndex={tab === chosen ? 0 : -1}
            onClick={() =>
              tab !== chosen && setParams({ [param]: tab === shown[0] ? undefined : tab.id }, { push: true })
            }
          >
            {tab.label}{" "}
            {tab.count !== undefined && <span className={styles.count}>{formatCount(tab.count)}</span>}
          </button>
        ))}
      </div>
      <div
        key={chosen?.id}
        id={id}
        role="tabpanel"
        aria-labelledby={`${id}-${chosen?.id}`}
        className={clsx("stack", fill && styles.fill)}
      >
        {chosen?.content}
      </div>
    </div>
  );
}

interface SegmentedProps<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange: (value: Value) => void;
}

/** One of a few choices, all in view. */
export function Segmented<Value extends string | number>({
  label,
  value,
  options,
  onChange,
}: SegmentedProps<Value>) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={styles.segmented}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
