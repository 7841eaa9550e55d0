import {
  CalendarClock,
  ChevronsUpDown,
  CirclePlay,
  CircleUserRound,
  Compass,
  Database,
  FolderKanban,
  House,
  LogOut,
  Monitor,
  Moon,
  Radar,
  Search,
  Settings,
  Sparkles,
  SquareTerminal,
  Sun,
  Waypoints,
  Workflow,
  type LucideIcon,
} from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "react-router";
import { MetalakeService } from "@proto/metalake_pb";
import { lastPart, metalake, useAll, useIdentity } from "@/api";
import { addressOf, currentToken, signOut } from "@/api/session";
import { applyTheme, savedTheme, type Theme } from "@/app/theme";
import { Menu } from "@/ui";
import logo from "./logo.svg";
import styles from "./Sidebar.module.css";

interface Destination {
  label: string;
  icon: LucideIcon;
  /** The first segments of the addresses that belong to it. The link goes to the first. */
  roots: string[];
}

const SECTIONS: { title?: string; destinations: Destination[] }[] = [
  {
    destinations: [
      { label: "Home", icon: House, roots: [""] },
      { label: "Explore", icon: Compass, roots: ["explore", "asset"] },
      { label: "Lineage", icon: Waypoints, roots: ["lineage"] },
    ],
  },
  {
    title: "Sources",
    destinations: [
      { label: "Catalogs", icon: Database, roots: ["catalogs"] },
      { label: "Ingestions", icon: Radar, roots: ["ingestions"] },
    ],
  },
  {
    title: "Data",
    destinations: [
      { label: "SQL", icon: SquareTerminal, roots: ["sql"] },
      { label: "Flows", icon: Workflow, roots: ["flows", "artifacts"] },
      { label: "Labels", icon: FolderKanban, roots: ["labels", "taps", "pipelines"] },
      { label: "Onboard", icon: Sparkles, roots: ["onboard"] },
    ],
  },
  {
    title: "Activity",
    destinations: [
      { label: "Runs", icon: CirclePlay, roots: ["runs"] },
      { label: "Schedules", icon: CalendarClock, roots: ["schedules"] },
    ],
  },
];

const THEMES: { theme: Theme; label: string; icon: LucideIcon }[] = [
  { theme: "light", label: "Light", icon: Sun },
  { theme: "dark", label: "Dark", icon: Moon },
  { theme: "system", label: "As the system", icon: Monitor },
];

export function Sidebar({ onSearch }: { onSearch: () => void }) {
  return (
    <nav className={styles.sidebar} aria-label="Main">
      <MetalakeMenu />
      <button
        type="button"
        className={`${styles.entry} ${styles.search}`}
        title="Search"
        aria-keyshortcuts="/ Control+K Meta+K"
        onClick={onSearch}
      >
        <Search />
        <span className={styles.label}>Search</span>
        <kbd className={styles.wideOnly} aria-hidden>
          /
        </kbd>
      </button>
      {SECTIONS.map(({ title, destinations }) => (
        <div key={title ?? ""} className={styles.section}>
          {title && <span className={styles.heading}>{title}</span>}
          {destinations.map((destination) => (
            <Entry key={destination.label} {...destination} />
          ))}
        </div>
      ))}
      <div className={styles.foot}>
        <Entry label="Settings" icon={Settings} roots={["settings"]} />
        <AccountMenu />
      </div>
    </nav>
  );
}

function Entry({ label, icon: Icon, roots }: Destination) {
  const isCurrent = roots.includes(useLocation().pathname.split("/")[1] ?? "");
  return (
    <Link
      to={`/${roots[0]}`}
      className={styles.entry}
      title={label}
      aria-current={isCurrent ? "page" : undefined}
    >
      <Icon />
      <span className={styles.label}>{label}</span>
    </Link>
  );
}

function MetalakeMenu() {
  const { items } = useAll(MetalakeService.method.listMetalakes, {}, (page) => page.metalakes);
  const choices = items.map(({ name, inUse }) => ({
    label: lastPart(name),
    checked: lastPart(name) === metalake,
    disabled: !inUse,
    onSelect: () => location.assign(`${addressOf(lastPart(name))}/`),
  }));
  return (
    <Menu label="Metalakes" heading="Metalakes" align="start" items={choices}>
      <button type="button" className={styles.brand} aria-label={`Tarn, metalake ${metalake}`}>
        <img src={logo} alt="" width={28} height={28} />
        <span className={styles.label}>
          <strong>Tarn</strong> <span className="muted">/ {metalake}</span>
        </span>
        <ChevronsUpDown size={14} className={styles.wideOnly} />
      </button>
    </Menu>
  );
}

function AccountMenu() {
  const { user } = useIdentity();
  const [chosen, setChosen] = useState(savedTheme);
  const themes = THEMES.map(({ theme, label, icon }) => ({
    label,
    icon,
    checked: theme === chosen,
    onSelect: () => {
      applyTheme(theme);
      setChosen(theme);
    },
  }));
  const leave = currentToken() !== null && {
    label: "Sign out",
    icon: LogOut,
    separated: true,
    onSelect: signOut,
  };
  return (
    <Menu label="Account" heading="Theme" align="start" items={[...themes, leave]}>
      <button type="button" className={styles.entry} aria-label={`Account: ${user}`}>
        <CircleUserRound />
        <span className={styles.label}>{user}</span>
        <ChevronsUpDown size={14} className={styles.wideOnly} />
      </button>
    </Menu>
  );
}
