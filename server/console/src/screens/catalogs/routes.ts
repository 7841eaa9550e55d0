import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "catalogs", lazy: async () => ({ Component: (await import("./CatalogsPage")).CatalogsPage }) },
  {
    path: "catalogs/-/new",
    lazy: async () => ({ Component: (await import("./form-pages")).NewCatalogPage }),
  },
  { path: "catalogs/:id", lazy: async () => ({ Component: (await import("./CatalogPage")).CatalogPage }) },
  {
    path: "catalogs/:id/edit",
    lazy: async () => ({ Component: (await import("./form-pages")).EditCatalogPage }),
  },
];
