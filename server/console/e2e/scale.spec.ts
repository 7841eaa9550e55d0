import type { Page } from "@playwright/test";
import { expect, test } from "./support";

const MOST_ELEMENTS = 3000;

async function expectFewElements(page: Page) {
  expect(await page.evaluate(() => document.querySelectorAll("*").length)).toBeLessThan(MOST_ELEMENTS);
}

test("a schema of 50,000 tables is read as it is scrolled, and only what is in view is drawn", async ({
  page,
  open,
  tarn,
}) => {
  // SQLite takes quadratic time to create tables one by one, so they are written straight into its schema.
  const path = tarn.sqlite(
    "vast",
    `CREATE TABLE t00000 (id INTEGER);
     PRAGMA writable_schema = ON;
     WITH RECURSIVE numbers (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < 49999)
     INSERT INTO sqlite_schema
     SELECT 'table', name, name, 2, 'CREATE TABLE ' || name || ' (id INTEGER)'
     FROM (SELECT printf('t%05d', n) AS name FROM numbers)`,
  );
  await tarn.cli("catalog", "create", "vast", "--provider", "sqlite", "-p", `path=${path}`);

  await open("/explore/vast.main");
  const table = page.getByRole("table", { name: "Assets" });
  const scrollToEnd = () =>
    page.getByRole("group", { name: "Assets" }).evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await expect(page.getByText("100+ assets")).toBeVisible();
  await scrollToEnd();
  await expect(page.getByText("200+ assets")).toBeVisible();
  await expectFewElements(page);

  await page.getByRole("searchbox").fill("t49999");
  await expect(page.getByText("1 of 50,000 assets")).toBeVisible({ timeout: 100_000 });
  await page.getByRole("searchbox").fill("t");
  await expect(table).toHaveAttribute("aria-rowcount", "50001");
  await scrollToEnd();
  await table.getByRole("checkbox", { name: "Select t49999" }).check();
  await table.getByRole("checkbox", { name: "Select all" }).check();
  await expect(page.getByRole("button", { name: "Tag 50,000 selected" })).toBeVisible();
  await expectFewElements(page);
  await table.getByRole("link", { name: "t49999" }).click();
  await expect(page.getByRole("row", { name: /^id INTEGER/i })).toBeVisible();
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
