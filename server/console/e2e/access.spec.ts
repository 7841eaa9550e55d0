import { expect, parent, review, test } from "./support";

test("someone who may read one catalog sees that, and is told what is not theirs", async ({ page, tarn }) => {
  await tarn.cli("user", "create", "analyst");
  await tarn.cli("role", "create", "analysts");
  await tarn.cli("role", "grant", "analysts", "USE_CATALOG,USE_SCHEMA,SELECT_TABLE", "shop");
  await tarn.cli("role", "assign", "analysts", "--user", "analyst");
  const key = await tarn.api("IdentityService/CreateApiKey", {
    parent: `${parent}/users/analyst`,
    apiKeyId: "laptop",
    apiKey: {},
  });
  async function go(navigation: string, name: string, title = name) {
    await page.getByRole("navigation", { name: navigation }).getByRole("link", { name }).click();
    await expect(page.getByRole("heading", { name: title, level: 1 })).toBeVisible();
    await expect(page.locator("[aria-busy=true]")).toHaveCount(0);
    await expect(page.getByRole("alert")).toHaveCount(0);
  }

  await page.goto(`${tarn.consoleUrl}/ui/m/default/asset/tables/shop.main.orders#token=${key.token}`);
  await expect(page.getByRole("table", { name: "Columns" })).toContainText("customer_id");
  await expect(page.getByRole("treeitem", { name: "shop", exact: true })).toBeVisible();
  await expect(page.getByRole("treeitem", { name: "warehouse" })).toHaveCount(0);
  await review(page, "asset-limited");

  await go("Main", "Home");
  await expect(page.getByRole("link", { name: "Catalogs 1" })).toBeVisible();
  for (const name of ["Catalogs", "Ingestions", "Flows", "Labels", "Onboard", "Runs", "Schedules"])
    await go("Main", name);
  await go("Main", "Settings", "Users");
  await go("Settings", "Audit log");
  await expect(page.getByRole("main")).toContainText(/Not yours to see.*lacks READ_AUDIT/);
});
