import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "schedules", lazy: async () => ({ Component: (await import("./SchedulesPage")).SchedulesPage }) },
];
