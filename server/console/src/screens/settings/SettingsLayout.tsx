import {
  BookLock,
  BrainCircuit,
  KeyRound,
  LockKeyhole,
  ScrollText,
  ShieldCheck,
  Tag,
  User,
  Users,
} from "lucide-react";
import { NavLink, Outlet } from "react-router";
import styles from "./settings.module.css";

const SECTIONS = {
  Access: [
    { to: "users", label: "Users", icon: User },
    { to: "groups", label: "Groups", icon: Users },
    { to: "roles", label: "Roles", icon: ShieldCheck },
    { to: "keys", label: "API keys", icon: KeyRound },
  ],
  Governance: [
    { to: "tags", label: "Tags", icon: Tag },
    { to: "policies", label: "Policies", icon: BookLock },
    { to: "audit", label: "Audit log", icon: ScrollText },
  ],
  Services: [
    { to: "secrets", label: "Secrets", icon: LockKeyhole },
    { to: "models", label: "Models", icon: BrainCircuit },
  ],
};

export function SettingsLayout() {
  return (
    <div className={styles.layout}>
      <nav aria-label="Settings" className={styles.nav}>
        {Object.entries(SECTIONS).map(([heading, links]) => (
          <div key={heading}>
            <span className={styles.heading}>{heading}</span>
            {links.map(({ to, label, icon: Icon }) => (
              <NavLink key={to} to={to}>
                <Icon />
                {label}
              </NavLink>
            ))}
          </div>
        ))}
      </nav>
      <div className={styles.content}>
        <Outlet />
      </div>
    </div>
  );
}
