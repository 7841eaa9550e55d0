import { replace, type RouteObject } from "react-router";

export const routes: RouteObject[] = [
  {
    path: "settings",
    lazy: async () => ({ Component: (await import("./SettingsLayout")).SettingsLayout }),
    children: [
      { index: true, loader: () => replace("/settings/users"), element: null },
      { path: "users", lazy: async () => ({ Component: (await import("./UsersPage")).UsersPage }) },
      { path: "groups", lazy: async () => ({ Component: (await import("./GroupsPage")).GroupsPage }) },
      { path: "roles", lazy: async () => ({ Component: (await import("./RolesPage")).RolesPage }) },
      { path: "roles/:id", lazy: async () => ({ Component: (await import("./RolePage")).RolePage }) },
      { path: "keys", lazy: async () => ({ Component: (await import("./KeysPage")).KeysPage }) },
      { path: "secrets", lazy: async () => ({ Component: (await import("./SecretsPage")).SecretsPage }) },
      { path: "tags", lazy: async () => ({ Component: (await import("./TagsPage")).TagsPage }) },
      { path: "tags/:id", lazy: async () => ({ Component: (await import("./TagPage")).TagPage }) },
      { path: "policies", lazy: async () => ({ Component: (await import("./PoliciesPage")).PoliciesPage }) },
      { path: "policies/:id", lazy: async () => ({ Component: (await import("./PolicyPage")).PolicyPage }) },
      { path: "models", lazy: async () => ({ Component: (await import("./ModelsPage")).ModelsPage }) },
      { path: "audit", lazy: async () => ({ Component: (await import("./AuditPage")).AuditPage }) },
    ],
  },
];
