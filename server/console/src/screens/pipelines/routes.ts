import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "pipelines/:id", lazy: async () => ({ Component: (await import("./PipelinePage")).PipelinePage }) },
  {
    path: "labels/new-pipeline",
    lazy: async () => ({ Component: (await import("./NewPipelinePage")).NewPipelinePage }),
  },
];
