import { expect, review, test, tick } from "./support";
import { downloaded, newMetalake, pick, replaceCode, textFile } from "./support/data";

const REGIONS = ["north", "south", "<b>east</b>"];
// Over a mebibyte, so that the upload takes several messages.
const ROWS = Array.from(
  { length: 30_000 },
  (_, id) => `${id};${REGIONS[id % 3]};${id % 100},50;2031-01-24;card payment`,
);
const SALES = textFile("Shop sales.csv", ["id;region;amount;sold_on;note", ...ROWS].join("\n"));

test("uploads a table, queries it with completion, and saves the query", async ({ page, open, tarn }) => {
  await newMetalake(tarn, "queries");
  await open("/sql", "queries");
  const editor = page.getByRole("textbox", { name: "Query" });
  const dialog = page.getByRole("dialog");
  const result = page.getByRole("table", { name: "Result" });
  await expect(page.getByText("No tables yet")).toBeVisible();

  await page.getByRole("button", { name: "Upload a table" }).click();
  await dialog.getByLabel("File", { exact: true }).setInputFiles(SALES);
  await expect(dialog.getByLabel("Name")).toHaveValue("Shop_sales");
  await dialog.getByLabel("Name").fill("sales");
  await dialog.getByRole("button", { name: "Upload" }).click();
  await expect(dialog.getByRole("alert")).toContainText("decimal-comma");

  await tick(dialog.getByLabel("Decimal comma"));

  await dialog.getByRole("button", { name: "Upload" }).click();
  await expect(page.getByText("30,000 rows added")).toBeVisible();
  await expect(page.getByText("Cut at the limit")).toBeVisible();
  await expect(editor).toHaveText("SELECT * FROM sales");

  await replaceCode(editor, "SELECT count(*) FROM ");
  await editor.pressSequentially("sal");
  await page.getByRole("option", { name: "sales", exact: true }).click();
  await editor.pressSequentially(" GROUP BY regi");
  await page.getByRole("option", { name: /^region/ }).click();
  await expect(editor).toHaveText("SELECT count(*) FROM sales GROUP BY region");

  await replaceCode(editor, "SELECT nothing FROM sales");
  await editor.press("ControlOrMeta+Enter");
  await expect(page.getByRole("alert")).toContainText("nothing");

  await replaceCode(editor, "SELECT sum(value % 7) FROM range(1000000000000)");
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("The query was cancelled")).toBeVisible();

  const totals =
    "SELECT region, count(*) AS orders, sum(amount) AS total\nFROM sales\nGROUP BY region\nORDER BY region";
  await replaceCode(editor, totals);
  await page.getByRole("button", { name: "Run" }).click();
  await expect(result.getByRole("row").nth(1)).toHaveText("<b>east</b>10000500000.0");
  expect(new URL(page.url()).searchParams.get("sql")).toBe(totals);
  await page.goBack();
  await expect(editor).toContainText("range(");
  await page.goForward();
  const csv = await downloaded(page, () => pick(page, "Download", "CSV"));
  expect(csv.buffer.toString()).toContain("north,10000,500000");

  await pick(page, "Save as", "Virtual table");
  await dialog.getByLabel("Name").fill("by_region");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("button", { name: "by_region virtual" })).toBeVisible();
  await review(page, "sql");

  await pick(page, "Save as", "Flow");
  await dialog.getByLabel("Name").fill("totals");
  await dialog.getByLabel("Table to write").fill("stored_totals");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("heading", { name: "General.default.totals" })).toBeVisible();
  await expect(page.getByRole("group", { name: "Graph" })).toContainText("stored_totals");

  await page.goBack();
  await expect(editor).toContainText("GROUP BY region");
});
