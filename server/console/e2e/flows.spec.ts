import { expect, review, test } from "./support";
import { downloaded, newMetalake, pick, replaceCode, textFile } from "./support/data";

const YAML = `name: regions
description: Sales by region, with each region's share
nodes:
  - id: orders
    sql: |
      SELECT * FROM (VALUES ('north', 120), ('south', 80))
        AS orders (region, amount)
  - id: shares
    inputs: [orders]
    python: |
      rows = list(flow.input().rows())
      whole = sum(row["amount"] for row in rows)
      flow.publish("summary", {"total": whole}, metadata={"unit": "EUR"})
      flow.output(row | {"share": row["amount"] / whole} for row in rows)
  - id: save
    inputs: [shares]
    write: region_shares
`;
const LIVE = "  - id: live\n    inputs: [orders]\n    write: {table: live_orders, virtual: true}\n";

test("imports a flow, edits and runs it, and restores a run's snapshot", async ({ page, open, tarn }) => {
  const metalake = await newMetalake(tarn, "flowing");
  await open("/flows", "flowing");
  const dialog = page.getByRole("dialog");
  const editor = page.getByRole("textbox", { name: "YAML" });
  const graph = page.getByRole("group", { name: "Graph" });
  await expect(page.getByText("No flows yet")).toBeVisible();

  await page.getByRole("button", { name: "Import" }).click();
  await dialog.getByLabel("YAML file").setInputFiles(textFile("bad.yaml", "nodes:\n  - id: lonely\n"));
  await expect(dialog.getByRole("alert")).toContainText("Line 2");
  await dialog.getByLabel("YAML file").setInputFiles(textFile("flow.yaml", YAML));
  await expect(dialog.getByLabel("Name")).toHaveValue("regions");
  await dialog.getByRole("button", { name: "Import" }).click();
  await expect(page.getByRole("heading", { name: "General.default.regions" })).toBeVisible();

  await replaceCode(editor, YAML + LIVE.replace("orders]", "nowhere]"));
  await expect(page.getByRole("list", { name: "Mistakes" })).toContainText("nowhere");
  await page.getByRole("link", { name: "SQL", exact: true }).click();
  await dialog.getByRole("button", { name: "Keep editing" }).click();
  await replaceCode(editor, YAML + LIVE);
  await expect(graph).toContainText("live_orders");
  await page.getByRole("button", { name: "Save and run" }).click();
  await expect(graph.getByText("Succeeded")).toHaveCount(4);
  await expect(page.getByText("Success rate 100%")).toBeVisible();
  await page.getByRole("button", { name: "Favorite" }).click();
  await expect(page.getByRole("button", { name: "Favorite", pressed: true })).toBeVisible();
  await review(page, "flow");

  await replaceCode(editor, YAML.replace("whole = sum", "whole = total"));
  await page.getByRole("button", { name: "Save and run" }).click();
  await expect(page.getByText("Success rate 50%")).toBeVisible();
  await expect(page.getByRole("alert")).toContainText("Node shares failed");
  await page.getByRole("tab", { name: "Runs" }).click();
  await expect(page.getByRole("alert")).toContainText("NameError");
  await expect(page.getByRole("row", { name: /save Skipped/ })).toBeVisible();
  await review(page, "flow-runs");

  await page.getByRole("table", { name: "Runs" }).getByRole("link").last().click();
  await expect(page.getByRole("heading", { name: /4 of 4 nodes/ })).toBeVisible();
  await page.getByRole("link", { name: "Open snapshot" }).click();
  await expect(page.getByText("The flow has changed since")).toBeVisible();
  await expect(editor).toContainText("whole = sum");
  await page.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByText(/^Snapshot of run/)).toBeHidden();
  const saved = await downloaded(page, async () => {
    await expect(graph).toContainText("live_orders");
    await pick(page, "More actions", "Download YAML");
  });
  expect(saved.buffer.toString()).toBe(YAML + LIVE);

  await page.getByRole("tab", { name: "Schedule" }).click();
  await page.getByRole("button", { name: "Add a schedule" }).click();
  await dialog.getByLabel("Runs").selectOption("weekly");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("list", { name: "Next times" }).getByRole("listitem")).toHaveCount(5);
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByText("Paused")).toBeVisible();

  await page.getByRole("tab", { name: "Artifacts" }).click();
  await page.getByRole("link", { name: "General.default.summary" }).click();
  await expect(page.getByText("unit: EUR")).toBeVisible();
  const artifact = await downloaded(page, () =>
    page.getByRole("button", { name: "Download version 1" }).click(),
  );
  expect(JSON.parse(artifact.buffer.toString())).toEqual({ total: 200 });
  await review(page, "artifact");

  const [name, sourcePath] = [
    `${metalake}/catalogs/General/schemas/default/flows/regions`,
    "/work/regions.yaml",
  ];
  await tarn.api("FlowService/UpdateFlow", { flow: { name, sourcePath } });
  await tarn.api("FlowService/ReportFlowSource", { name, sourcePath, missing: true });
  await page.getByRole("link", { name: "Flows", exact: true }).click();
  await expect(page.getByRole("row", { name: /regions File missing.* 2 50% 1/ })).toBeVisible();
  await review(page, "flows");
  await page.getByRole("link", { name: "General.default.regions" }).click();
  await expect(page.getByRole("status").filter({ hasText: "last reported missing" })).toContainText(
    sourcePath,
  );

  await pick(page, "More actions", "Edit details");
  await dialog.getByLabel("Name").fill("shares");
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("heading", { name: "General.default.shares" })).toBeVisible();
  await pick(page, "More actions", "Delete");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No flows yet")).toBeVisible();
});
