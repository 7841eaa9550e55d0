import { expect, parent, review, test } from "./support";
import { chooseAction, submitDialog } from "./support/menus";
import { standIn } from "./support/stand-in";

const CRM = `
  CREATE TABLE contacts (id INTEGER PRIMARY KEY, email TEXT, phone TEXT);
  CREATE TABLE deals (id INTEGER PRIMARY KEY, contact_id INTEGER REFERENCES contacts, amount REAL);
  CREATE TABLE deals_tmp (id INTEGER);
  CREATE VIEW mailing_list AS SELECT email FROM contacts`;

test("the wizard previews a filter, sets a schedule and runs the ingestion", async ({ page, open, tarn }) => {
  const next = () => page.getByRole("button", { name: "Next" }).click();
  await open("/ingestions");
  await page.getByRole("link", { name: "New ingestion" }).click();
  await page.getByLabel("Name", { exact: true }).fill("prospects");
  await page.getByRole("button", { name: /^SQLite/ }).click();
  await page.getByLabel("Catalog name").fill("prospects");
  await page.getByLabel("path (required)").fill(tarn.sqlite("prospects", CRM));
  await review(page, "ingestions-sources");
  await next();

  const kept = page.getByRole("table", { name: "Kept" });
  await expect(kept).toContainText("prospects.main.deals_tmp");
  await page.getByLabel("Exclude").fill("(");
  await page.getByRole("button", { name: "Update preview" }).click();
  await expect(page.getByRole("alert")).toContainText("(");
  await page.getByLabel("Exclude").fill("_tmp$");
  await page.getByRole("button", { name: "Update preview" }).click();
  await expect(kept).toContainText("prospects.main.contacts");
  await expect(kept).not.toContainText("deals_tmp");
  await review(page, "ingestions-filters");
  await page.getByRole("tab", { name: "Skipped 1" }).click();
  await expect(page.getByRole("row", { name: /deals_tmp/ })).toContainText("_tmp$");
  await next();

  await page.getByLabel("Runs", { exact: true }).selectOption("By a cron expression");
  await page.getByLabel("Cron expression").fill("30 2 29 2 *");
  await page.getByLabel("Time zone").fill("Europe/Berlin");
  await next();
  await expect(page.getByText("30 2 29 2 * (Europe/Berlin)")).toBeVisible();
  await page.getByRole("button", { name: "Save and run" }).click();
  await expect(page.getByText("Succeeded", { exact: true })).toBeVisible();
  await expect(page.getByRole("table", { name: "Coverage" })).toContainText(/prospects\.main.*Complete/);

  tarn.sqlite("prospects", "ALTER TABLE contacts DROP COLUMN phone; CREATE TABLE calls (id INTEGER)");
  await page.getByRole("button", { name: "Run again" }).click();
  await expect(page.getByText("Updated 1")).toBeVisible();
  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(page.getByRole("row", { name: /Altered/ })).toContainText(
    /Dropped phone.*mailing_list.*Breaking/,
  );
  await expect(page.getByRole("row", { name: /Added/ })).toContainText("prospects.main.calls");
  await review(page, "run-changes");

  await page
    .getByRole("navigation", { name: "Breadcrumbs" })
    .getByRole("link", { name: "prospects" })
    .click();
  await expect(page.getByRole("table", { name: "Runs" })).toContainText("1 added, 1 updated");
  await review(page, "ingestion");
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByLabel("Comment").fill("The sales team's database");
  await page.getByRole("link", { name: /Review/ }).click();
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("button", { name: "Run now" })).toBeVisible();
  expect(
    await tarn.api("IngestionService/GetIngestion", { name: `${parent}/ingestions/prospects` }),
  ).toMatchObject({
    comment: "The sales team's database",
    sources: [{ filter: { exclude: ["_tmp$"] } }],
    schedule: { cron: "30 2 29 2 *", time_zone: "Europe/Berlin" },
  });
  await page
    .getByRole("navigation", { name: "Breadcrumbs" })
    .getByRole("link", { name: "Ingestions" })
    .click();
  await expect(page.getByRole("row", { name: /prospects/ })).toContainText("Succeeded");
  await review(page, "ingestions");
});

test("held removals are approved", async ({ page, open, tarn }) => {
  const tables = ["a", "b", "c", "d", "e", "f"].map((letter) => `ledger_${letter}`);
  await tarn.ingest("ledgers", tables.map((table) => `CREATE TABLE ${table} (id INTEGER)`).join(";"));
  tarn.sqlite(
    "ledgers",
    tables
      .slice(1)
      .map((table) => `DROP TABLE ${table}`)
      .join(";"),
  );
  await open("/ingestions/ledgers");
  await page.getByRole("button", { name: "Run now" }).click();
  await expect(page.getByText("This run held 5 removals")).toBeVisible();
  await expect(page.getByRole("table", { name: "Coverage" })).toContainText("Held");
  await review(page, "run-held");

  await page.getByRole("button", { name: "Review and approve" }).click();
  await expect(page.getByRole("dialog")).toContainText("5 of its 6 assets");
  await submitDialog(page, "Approve removals");
  await expect(page.getByText("Removed 5")).toBeVisible();
  await page.goBack();
  await expect(page.getByText(/admin approved in run/)).toBeVisible();

  await open("/ingestions/ledgers");
  await page.getByRole("button", { name: "More actions" }).click();
  await page.getByRole("menuitem", { name: "Delete" }).click();
  await submitDialog(page, "Delete ingestion");
  await expect(page.getByRole("row", { name: /demo/ })).toBeVisible();
  await expect(page.getByRole("row", { name: /ledgers/ })).toHaveCount(0);
});

test("a run is followed and cancelled, and all runs and schedules are listed", async ({
  page,
  open,
  tarn,
}) => {
  const silent = await standIn(() => {});
  const ingestion = {
    sources: [{ provider: "unitycatalog", properties: { host: silent.url, timeout_seconds: "600" } }],
    schedule: { cron: "0 3 29 2 *" },
  };
  await tarn.api("IngestionService/CreateIngestion", { parent, ingestion_id: "stalled", ingestion });
  await open("/schedules");
  const schedule = page.getByRole("row", { name: /stalled/ });
  await expect(page.getByRole("row", { name: /total_sales/ })).toContainText(
    "When General.default.sales is updated",
  );
  await schedule.getByRole("switch").click();
  await expect(schedule).toContainText("Paused");
  await chooseAction(page, "stalled", "Edit");
  await page.getByLabel("Runs", { exact: true }).selectOption("Sundays at midnight");
  await submitDialog(page, "Save");
  await expect(schedule).toContainText(/Sundays at midnight.*Paused/);
  await review(page, "schedules");

  await chooseAction(page, "stalled", "Run now");
  await expect(page.getByText("Running", { exact: true })).toBeVisible();
  await page.getByRole("button", { name: "Cancel run" }).click();
  await expect(page.getByText("Cancelled", { exact: true })).toBeVisible();
  silent.close();

  await page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("link", { name: "Runs" }).click();
  await expect(page.getByRole("row", { name: /stalled/ })).toContainText("Cancelled");
  await review(page, "runs");
  await page.getByLabel("Kind").selectOption("Flows");
  await page.getByLabel("Filter by item").fill("total_sales");
  await page.reload();
  const flowRun = page.getByRole("row", { name: /total_sales/ }).last();
  await expect(flowRun).toContainText(/Succeeded.*3 of 3 nodes.*Table update/);
  await expect(page.getByRole("row", { name: /stalled/ })).toHaveCount(0);
  await flowRun.getByRole("link", { name: /^#/ }).click();
  await expect(page.getByRole("row", { name: /totals/ })).toContainText("Succeeded");
  await review(page, "run-flow");

  await open("/schedules");
  await chooseAction(page, "stalled", "Delete");
  await submitDialog(page, "Delete schedule");
  await expect(schedule).toHaveCount(0);
});

test("a tap's run shows what was fetched, landed and printed", async ({ page, open, tarn }) => {
  const endpoint = await standIn((response) =>
    response.end(JSON.stringify({ data: [{ lake: "Red Tarn" }, { lake: "Blea Tarn" }], logs: "two lakes" })),
  );
  await tarn.cli("pipeline", "create", "tarns");
  await tarn.cli("tap", "create", "tarns", "--endpoint", endpoint.url, "--pipeline", "tarns");
  await tarn.cli("tap", "test", "tarns");
  await tarn.cli("tap", "run", "tarns");
  endpoint.close();
  await open("/runs?kind=taps&q=tarns");
  await page
    .getByRole("row", { name: /2 records fetched/ })
    .getByRole("link", { name: /^#/ })
    .click();
  await expect(page.getByText("Landed 2")).toBeVisible();
  await expect(page.getByRole("group", { name: "Log" })).toContainText("two lakes");
});
