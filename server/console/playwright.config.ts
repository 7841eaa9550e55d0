import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default defineConfig({
  testDir: "e2e",
  outputDir: process.env.TARN_TEST_RESULTS ?? "test-results",
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  // A walk that passes the second time is reported as flaky.
  retries: process.env.CI ? 1 : 0,
  // Long enough for a machine that is busy with other work.
  timeout: 360_000,
  expect: { timeout: 60_000 },
  reporter: "list",
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1360, height: 850 },
    locale: "en-GB",
    timezoneId: "UTC",
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { executablePath: chromium, args: ["--font-render-hinting=none"] },
    screenshot: "only-on-failure",
  },
});
