import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "lineage", lazy: async () => ({ Component: (await import("./LineagePage")).LineagePage }) },
];
