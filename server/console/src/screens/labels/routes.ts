import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "labels", lazy: async () => ({ Component: (await import("./LabelsPage")).LabelsPage }) },
];
