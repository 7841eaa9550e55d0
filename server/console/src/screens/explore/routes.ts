import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  {
    lazy: async () => ({ Component: (await import("./ExploreLayout")).ExploreLayout }),
    children: [
      { path: "explore", lazy: async () => ({ Component: (await import("./CatalogList")).CatalogList }) },
      {
        path: "explore/:fullName",
        lazy: async () => ({ Component: (await import("./NamespacePage")).NamespacePage }),
      },
      {
        path: "asset/:collection/:fullName",
        lazy: async () => ({ Component: (await import("../asset/AssetPage")).AssetPage }),
      },
    ],
  },
];
