import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "sql", lazy: async () => ({ Component: (await import("./SqlPage")).SqlPage }) },
];
