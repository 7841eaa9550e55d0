import { expect, review, test } from "./support";

test("home shows counts, runs, breaking changes, held removals and favorites", async ({
  page,
  open,
  tarn,
}) => {
  const events = ["clicks", "views", "signups", "logins", "searches", "shares"];
  await tarn.ingest("events", events.map((name) => `CREATE TABLE ${name} (id INTEGER)`).join(";"));
  await tarn.ingest(
    "finance",
    "CREATE TABLE invoices (id INTEGER, note TEXT); CREATE TABLE refunds (id INTEGER)",
  );
  await tarn.ingest("finance", "ALTER TABLE invoices DROP COLUMN note; DROP TABLE refunds");
  const dropMost = events
    .slice(1)
    .map((name) => `DROP TABLE ${name}`)
    .join(";");
  await expect(tarn.ingest("events", dropMost)).rejects.toMatchObject({ code: 3 });
  for (const name of ["shop.main.orders", "shop.main.customer_value", "warehouse.main.stock"])
    await tarn.cli("favorite", "add", name);
  const catalogs = JSON.parse(await tarn.cli("catalog", "list", "-o", "json"));

  await open("/");
  const card = (name: string) => page.getByRole("region", { name });
  await expect(page.getByRole("link", { name: `Catalogs ${catalogs.length}` })).toBeVisible();
  await expect(
    card("Breaking changes").getByRole("listitem").filter({ hasText: "finance.main.invoices" }),
  ).toContainText("note");
  await expect(
    card("Breaking changes").getByRole("listitem").filter({ hasText: "finance.main.refunds" }),
  ).toContainText("Removed");
  await expect(card("Recent runs").getByRole("listitem").first()).toContainText(/events.*Partial/);
  await expect(card("Held removals")).toContainText("5 assets");
  await review(page, "home");

  const held = await card("Held removals").getByRole("link", { name: "Review events" }).getAttribute("href");
  await card("Favorites").getByRole("link", { name: "shop.main.orders" }).click();
  await expect(page.getByRole("heading", { name: "orders", level: 1 })).toBeVisible();

  await tarn.cli("run", "approve", held!.split("/").at(-1)!);
  await page.getByRole("link", { name: "Home" }).click();
  await expect(card("Breaking changes")).toContainText("events.main.logins");
  await expect(card("Held removals")).not.toContainText("events");
});

test("search opens from anywhere by keyboard, and narrows by facets", async ({ page, open }) => {
  await open("/explore");
  await page.keyboard.press("/");
  await page.keyboard.type("order");
  const palette = page.getByRole("dialog", { name: "Search" });
  await expect(palette.getByRole("option", { name: /^order_lines/ })).toBeVisible();
  await review(page, "search-palette");
  await palette.getByRole("button", { name: /^kind:view/ }).click();
  await page.keyboard.type("catalog:shop");
  await expect(palette.getByRole("listbox")).toHaveAttribute("aria-busy", "false");
  await expect(palette.getByRole("option").first()).toContainText("order_totals");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "order_totals" })).toBeVisible();

  await page.keyboard.press("Control+k");
  await page.keyboard.type("product_id");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  const results = page.getByRole("table", { name: "Results" });
  await expect(results).toContainText("shop.main.order_lines");
  await review(page, "search");
  await page.getByRole("checkbox", { name: "warehouse" }).click();
  await expect(results).not.toContainText("shop.main.order_lines");
  await page.reload();
  await expect(page.getByRole("searchbox")).toHaveValue("product_id catalog:warehouse");
  await expect(results).toContainText("warehouse.main.stock");

  await page.getByRole("searchbox").fill("kind:pond");
  await expect(page.getByRole("alert")).toContainText("is not a kind");
});
