import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "taps/:id", lazy: async () => ({ Component: (await import("./TapPage")).TapPage }) },
  { path: "labels/new-tap", lazy: async () => ({ Component: (await import("./NewTapPage")).NewTapPage }) },
];
