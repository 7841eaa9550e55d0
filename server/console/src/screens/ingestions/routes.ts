import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  {
    path: "ingestions",
    lazy: async () => ({ Component: (await import("./IngestionsPage")).IngestionsPage }),
  },
  {
    path: "ingestions/-/new",
    lazy: async () => ({ Component: (await import("./wizard-pages")).NewIngestionPage }),
  },
  {
    path: "ingestions/:id",
    lazy: async () => ({ Component: (await import("./IngestionPage")).IngestionPage }),
  },
  {
    path: "ingestions/:id/edit",
    lazy: async () => ({ Component: (await import("./wizard-pages")).EditIngestionPage }),
  },
];
