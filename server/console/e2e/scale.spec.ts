import type { Page } from "@playwright/test";
import { expect, test, tick } from "./support";
import { startVastSource } from "./support/vast-source";

const MOST_ELEMENTS = 3000;

let source: Awaited<ReturnType<typeof startVastSource>>;
test.beforeAll(async () => {
  source = await startVastSource(50_000);
});
test.afterAll(() => source.stop());

async function expectFewElements(page: Page) {
  expect(await page.evaluate(() => document.querySelectorAll("*").length)).toBeLessThan(MOST_ELEMENTS);
}

test("a schema of 50,000 tables is read as it is scrolled, and only what is in view is drawn", async ({
  page,
  open,
  tarn,
}) => {
  await tarn.cli("catalog", "create", "vast", "--provider", "unitycatalog", "-p", `host=${source.url}`);

  await open("/explore/vast.main");
  const table = page.getByRole("table", { name: "Assets" });
  const scrollToEnd = () =>
    page.getByRole("group", { name: "Assets" }).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(page.getByText("100+ assets")).toBeVisible();
  await scrollToEnd();
  await expect(page.getByText("200+ assets")).toBeVisible();
  await expectFewElements(page);

  await page.getByRole("searchbox").fill("t49999");
  await expect(page.getByText("1 of 50,000 assets")).toBeVisible({ timeout: 240_000 });
  await page.getByRole("searchbox").fill("t");
  await expect(table).toHaveAttribute("aria-rowcount", "50001");
  await scrollToEnd();
  await tick(table.getByRole("checkbox", { name: "Select t49999" }));
  await tick(table.getByRole("checkbox", { name: "Select all" }));
  await expect(page.getByRole("button", { name: "Tag 50,000 selected" })).toBeVisible();
  await expectFewElements(page);
  await table.getByRole("link", { name: "t49999" }).click();
  await expect(page.getByRole("row", { name: /^id int/ })).toBeVisible();
  await tarn.cli("catalog", "delete", "vast", "--force");
});

test("a table of 2,000 columns is scrolled, filtered and edited", async ({ page, open, tarn }) => {
  const columns = Array.from({ length: 2000 }, (_, place) => `reading_${place} REAL`);
  await tarn.ingest("sensors", `CREATE TABLE wide (${columns.join()})`);

  await open("/asset/tables/sensors.main.wide");
  const table = page.getByRole("table", { name: "Columns" });
  await expect(table).toHaveAttribute("aria-rowcount", "2001");
  await page.getByRole("group", { name: "Columns" }).press("End");
  await expect(table.getByText("reading_1999")).toBeInViewport();
  await expectFewElements(page);

  await page.getByRole("searchbox").fill("_1234");
  await expect(table).toHaveAttribute("aria-rowcount", "2");
  await page.getByRole("button", { name: "Actions for reading_1234" }).click();
  await page.getByRole("menuitem", { name: "Edit description" }).click();
  await page.getByRole("textbox", { name: "Description" }).fill("Inlet pressure");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(table).toContainText("Inlet pressure");
});
