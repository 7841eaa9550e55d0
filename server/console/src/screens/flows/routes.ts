import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "flows", lazy: async () => ({ Component: (await import("./FlowsPage")).FlowsPage }) },
  { path: "flows/:fullName", lazy: async () => ({ Component: (await import("./FlowPage")).FlowPage }) },
  {
    path: "artifacts/:fullName",
    lazy: async () => ({ Component: (await import("./ArtifactPage")).ArtifactPage }),
  },
];
