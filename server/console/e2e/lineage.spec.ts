import type { Page } from "@playwright/test";
import { expect, review, test } from "./support";

const vertex = (page: Page, fullName: string) =>
  page.getByRole("group", { name: "Lineage graph" }).getByRole("button", { name: fullName, exact: true });

/** Drags the canvas from its top left corner, and gives how far an asset moved. */
async function pan(page: Page, fullName: string, by: number) {
  const before = (await vertex(page, fullName).boundingBox())!;
  const canvas = (await page.getByRole("group", { name: "Lineage graph" }).boundingBox())!;
  await page.mouse.move(canvas.x + 4, canvas.y + 4);
  await page.mouse.down();
  await page.mouse.move(canvas.x + 4, canvas.y + 4 + by, { steps: 5 });
  await page.mouse.up();
  return (await vertex(page, fullName).boundingBox())!.y - before.y;
}

test("a graph is expanded and panned, with evidence, a column's trace and impact", async ({ page, open }) => {
  await open("/lineage");
  await page.getByLabel("Find an asset").fill("order_lines");
  await page.getByRole("link", { name: "shop.main.order_lines" }).click();
  await expect(vertex(page, "shop.main.customer_value")).toBeVisible();
  await expect(vertex(page, "shop.main.revenue_by_country")).toHaveCount(0);
  await page.getByRole("button", { name: "Show 1 more downstream of shop.main.customer_value" }).click();
  await page.reload();
  await expect(vertex(page, "shop.main.revenue_by_country")).toBeVisible();
  expect(await pan(page, "shop.main.order_totals", 60)).toBeGreaterThan(40);

  const panel = page.getByRole("complementary", { name: "About the graph" });
  await vertex(page, "shop.main.order_totals").press("Enter");
  await panel.getByRole("link", { name: "Start from here" }).click();
  await expect(vertex(page, "shop.main.products")).toBeVisible();
  await review(page, "lineage");
  await panel.getByRole("button", { name: "products Parsed" }).click();
  await expect(panel).toContainText("Tarn found it in the view’s SQL.");
  await expect(panel.getByRole("list", { name: "Columns" })).toHaveText(/price\s+total/);

  await page.getByLabel("Trace a column").selectOption("total");
  await expect(vertex(page, "shop.main.products")).toContainText("price");
  await expect(vertex(page, "shop.main.revenue_by_country").getByRole("code")).toHaveText("revenue");
  await expect(vertex(page, "shop.main.orders").getByRole("code")).toHaveCount(0);
  await review(page, "lineage-column");

  await page.getByRole("tab", { name: "Impact" }).click();
  await expect(panel).toContainText("A change to order_totals.total can break 2 assets.");
  await expect(panel.getByRole("listitem").first()).toContainText(/customer_value.*Column lifetime_value/);

  await page.setViewportSize({ width: 820, height: 1000 });
  await page.getByRole("button", { name: "Fit to view" }).click();
  // A level edge has no height, so Playwright would wait for it to become visible.
  await page.locator(".react-flow__edge").last().dispatchEvent("click");
  await expect(panel).toContainText("Evidence");
  await review(page, "lineage-tablet");
});

test("a graph of 500 nodes draws only what is in view, and still answers", async ({ page, open, tarn }) => {
  // Each view reads its parent in a tree of four branches, and every tenth a cousin too.
  const views = Array.from({ length: 499 }, (_, before) => {
    const place = before + 1;
    const bases = [Math.floor(before / 4), ...(place % 10 === 0 ? [Math.floor(before / 4) - 1] : [])];
    return `CREATE VIEW n${place} AS ${bases.map((base) => `SELECT id FROM n${base}`).join(" UNION ")}`;
  });
  await tarn.ingest("thicket", ["CREATE TABLE n0 (id INTEGER)", ...views].join(";"));
  await open("/lineage?asset=catalogs/thicket/schemas/main/tables/n0&depth=0");
  await expect(page.getByText("500 assets, 548 edges")).toBeVisible();
  const drawn = page.locator(".react-flow__node");
  await expect(vertex(page, "thicket.main.n0")).toBeInViewport();
  await expect.poll(() => drawn.count()).toBeLessThan(100);
  expect(await pan(page, "thicket.main.n0", 80)).toBeGreaterThan(60);

  await expect(vertex(page, "thicket.main.n499")).toHaveCount(0);
  await page.getByLabel("Find in the graph").fill("n499");
  await page.keyboard.press("Enter");
  await expect(vertex(page, "thicket.main.n499")).toBeInViewport();
  await page.getByRole("button", { name: "n124 Parsed" }).click();
  await expect(page.getByRole("list", { name: "Columns" })).toHaveText(/id\s+id/);
  await vertex(page, "thicket.main.n499").click();
  await expect(page.getByRole("heading", { name: "n499" })).toBeVisible();
  await page.getByLabel("Trace a column").selectOption("id");
  await expect(vertex(page, "thicket.main.n499").getByRole("code")).toHaveText("id");
  await page.getByRole("tab", { name: "Impact" }).click();
  await expect(page.getByText("499 assets", { exact: true })).toBeVisible();
  expect(
    await page.getByRole("list", { name: "Impacted assets" }).getByRole("listitem").count(),
  ).toBeLessThan(100);
  expect(await drawn.count()).toBeLessThan(100);
});
