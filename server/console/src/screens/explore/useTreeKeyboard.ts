import { useState, type FocusEvent, type HTMLAttributes, type KeyboardEvent } from "react";

const ITEM = "[role=treeitem]";

function move(event: KeyboardEvent<HTMLElement>): void {
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>(ITEM)];
  const item = event.target as HTMLElement;
  const place = items.indexOf(item);
  const toggle = () => item.querySelector<HTMLElement>("[data-toggle]")?.click();
  const isAbove = (other: HTMLElement) => Number(other.ariaLevel) < Number(item.ariaLevel);
  const moves: Record<string, () => void> = {
    ArrowDown: () => items[place + 1]?.focus(),
    ArrowUp: () => items[place - 1]?.focus(),
    Home: () => items[0]?.focus(),
    End: () => items.at(-1)?.focus(),
    ArrowRight: () =>
      item.ariaExpanded === "true" ? items[place + 1]?.focus() : item.ariaExpanded && toggle(),
    ArrowLeft: () =>
      item.ariaExpanded === "true" ? toggle() : items.slice(0, place).findLast(isAbove)?.focus(),
  };
  const wanted = moves[event.key];
  if (!wanted || event.altKey || event.metaKey) return;
  event.preventDefault();
  wanted();
}

/** Makes a tree one stop for Tab, within which the arrow keys move. */
export function useTreeKeyboard(): HTMLAttributes<HTMLElement> {
  const [hasFocus, setHasFocus] = useState(false);
  function enter({ target, currentTarget: tree }: FocusEvent<HTMLElement>) {
    setHasFocus(true);
    if (target !== tree || !tree.matches(":focus-visible")) return;
    (
      tree.querySelector<HTMLElement>("[aria-selected=true]") ?? tree.querySelector<HTMLElement>(ITEM)
    )?.focus();
  }
  return { tabIndex: hasFocus ? -1 : 0, onKeyDown: move, onFocus: enter, onBlur: () => setHasFocus(false) };
}
