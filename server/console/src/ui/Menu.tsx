import * as Dropdown from "@radix-ui/react-dropdown-menu";
import clsx from "clsx";
import { Check, Ellipsis, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";
import { IconButton } from "./Button";
import styles from "./Menu.module.css";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  onSelect: () => void;
  danger?: boolean;
  disabled?: boolean;
  /** Makes it one of several choices. */
  checked?: boolean;
  /** Draws a line above it. */
  separated?: boolean;
}

interface MenuProps {
  label: string;
  heading?: string;
  items: (MenuItem | false | undefined)[];
  align?: "start" | "end";
  /** The button that opens it. The default shows three dots, and is named by `label`. */
  children?: ReactElement;
}

export function Menu({ label, heading, items, align = "end", children }: MenuProps) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>
        {children ?? <IconButton size="small" icon={Ellipsis} label={label} />}
      </Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content className={styles.menu} align={align} sideOffset={4} collisionPadding={8}>
          {heading && <Dropdown.Label className={styles.heading}>{heading}</Dropdown.Label>}
          {items.map((item) => item && <Item key={item.label} {...item} />)}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

function Item({ label, icon: Icon, onSelect, danger, disabled, checked, separated }: MenuItem) {
  const choice = checked !== undefined && { role: "menuitemradio", "aria-checked": checked };
  return (
    <>
      {separated && <Dropdown.Separator className={styles.separator} />}
      <Dropdown.Item
        className={clsx(styles.item, danger && styles.danger)}
        disabled={disabled}
        onSelect={() => onSelect()}
        {...choice}
      >
        {Icon && <Icon />}
        <span className="grow truncate">{label}</span>
        {checked && <Check />}
      </Dropdown.Item>
    </>
  );
}
