import type { RouteObject } from "react-router";

export const routes: RouteObject[] = [
  { path: "onboard", lazy: async () => ({ Component: (await import("./OnboardingsPage")).OnboardingsPage }) },
  {
    path: "onboard/:id",
    lazy: async () => ({ Component: (await import("./OnboardingPage")).OnboardingPage }),
  },
];
