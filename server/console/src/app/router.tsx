import { createBrowserRouter, type RouteObject } from "react-router";
import { addressOf, metalake } from "@/api/session";
import { CrashPage, NotFoundPage } from "@/shell/ProblemPages";
import { Shell } from "@/shell/Shell";
import { Loading } from "@/ui";

const screens = import.meta.glob<RouteObject[]>("../screens/*/routes.{ts,tsx}", {
  eager: true,
  import: "routes",
});

export function createRouter(): ReturnType<typeof createBrowserRouter> {
  const children = [...Object.values(screens).flat(), { path: "*", Component: NotFoundPage }];
  return createBrowserRouter(
    [
      {
        path: "/",
        Component: Shell,
        HydrateFallback: Loading,
        children: [{ ErrorBoundary: CrashPage, children }],
      },
    ],
    { basename: addressOf(metalake) },
  );
}
