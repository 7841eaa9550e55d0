import { join } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Tarn } from "./server";

export { expect, Tarn };

export const parent = "metalakes/default";

interface Fixtures {
  /** Opens a view, such as `/runs`, signed in as the administrator. */
  open: (path: string, metalake?: string) => Promise<void>;
  /** What the browser has logged as errors. A test that provokes one takes it out. */
  consoleErrors: string[];
}

export const test = base.extend<Fixtures, { tarn: Tarn }>({
  tarn: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const tarn = await Tarn.start("demo");
      await use(tarn);
      await tarn.stop();
    },
    { scope: "worker", timeout: 180_000 },
  ],

  open: async ({ page, tarn }, use) => {
    let signIn = `#token=${tarn.token}`;
    await use(async (path, metalake = "default") => {
      await page.goto(`${tarn.consoleUrl}/ui/m/${metalake}${path}${signIn}`);
      signIn = "";
      await expect(page.getByRole("heading", { level: 1 })).toBeVisible();
    });
  },

  consoleErrors: [
    async ({ page }, use, testInfo) => {
      const errors: string[] = [];
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
      await use(errors);
      expect(errors, "errors in the browser's console").toEqual([]);
      if (testInfo.status === "passed" && page.url() !== "about:blank") await expectAccessible(page);
    },
    { auto: true },
  ],
});

/** Fails on axe's serious and critical findings, of all its rules or of one. */
export async function expectAccessible(page: Page, rule?: string) {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"], ...(rule && { runOnly: [rule] }) })
    .analyze();
  const findings = violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
  expect(findings, "accessibility findings").toEqual([]);
}

/** Checks the view in the dark theme and the light. With TARN_SCREENSHOTS, it saves both in that folder. */
export async function review(page: Page, name: string) {
  await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const folder = process.env.TARN_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`) });
    // The themes differ only in colour.
    await expectAccessible(page, colorScheme === "dark" ? "color-contrast" : undefined);
  }
}

/** Playwright's `check` fails if a box changes a moment after the click, as one held by the server does. */
export async function tick(box: Locator, checked = true) {
  if ((await box.isChecked()) !== checked) await box.click();
  await expect(box).toBeChecked({ checked });
}
