import { expect, parent, review, test, tick } from "./support";
import { chooseAction, submitDialog } from "./support/menus";
import { standIn } from "./support/stand-in";

test("a catalog is tested, added with a tag, edited, disabled and deleted", async ({ page, open, tarn }) => {
  const path = tarn.sqlite("billing", "CREATE TABLE invoices (id INTEGER PRIMARY KEY)");
  await open("/catalogs");
  await page.getByRole("link", { name: "Add catalog" }).click();
  await expect(page.getByRole("button", { name: /^Kafka/ })).toBeVisible();
  await review(page, "catalogs-providers");
  await page.getByRole("button", { name: /^SQLite/ }).click();

  await page.getByLabel("Name", { exact: true }).fill("billing");
  await page.getByRole("button", { name: "Add catalog" }).click();
  await expect(page.getByLabel("path (required)")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("path (required)").fill(tarn.file("notes.db", "This is text, and not a database."));
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The connection failed")).toBeVisible();
  await page.getByLabel("path (required)").fill(path);
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The connection works")).toBeVisible();
  await page.getByLabel("Tags").fill("accounts");
  await page.getByRole("button", { name: "Add catalog" }).click();

  await expect(page.getByRole("heading", { name: "billing", level: 1 })).toBeVisible();
  await expect(page.getByRole("region", { name: "Overview" })).toContainText("accounts");
  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByLabel("Name", { exact: true }).fill("invoicing");
  await page.getByLabel("Comment").fill("Invoices <b>as sent</b>");
  await page.getByRole("button", { name: "Remove accounts" }).click();
  await tick(page.getByLabel("Read-only"));
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Invoices <b>as sent</b>")).toBeVisible();
  const name = `${parent}/catalogs/invoicing`;
  expect((await tarn.api("CatalogService/GetCatalog", { name })).properties).toMatchObject({
    path,
    "read-only": "true",
  });
  expect((await tarn.api("TagService/ListObjectTags", { name })).tags ?? []).toEqual([]);

  await page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("link", { name: "Catalogs" }).click();
  const row = page.getByRole("row", { name: /invoicing/ });
  await chooseAction(page, "invoicing", "Test connection");
  await expect(row).toContainText(/SQLite.*billing\.db.*Connected/);
  await review(page, "catalogs");
  await chooseAction(page, "invoicing", "Disable");
  await expect(row).toContainText("Disabled");
  await chooseAction(page, "invoicing", "Delete");
  await submitDialog(page, "Delete catalog");
  await expect(row).toHaveCount(0);
});

test("credentials reach the source, are never shown, and survive an edit", async ({ page, open, tarn }) => {
  const source = await standIn((response) => response.writeHead(401).end('{"message": "bad token"}'));
  await tarn.api("SecretService/CreateSecret", {
    parent,
    secret_id: "lakehouse",
    secret: { properties: { token: "named-token" } },
  });
  await open("/catalogs/-/new?provider=unitycatalog");
  await page.getByLabel("Name", { exact: true }).fill("refusing");
  await page.getByLabel("host (required)").fill(source.url);
  await page.getByRole("button", { name: "Use a named secret for token" }).click();
  await page.getByRole("menuitem", { name: "lakehouse.token" }).click();
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The connection failed")).toBeVisible();
  expect(source.authorizations.at(-1)).toBe("Bearer named-token");
  await review(page, "catalogs-form");
  await page.getByLabel("token", { exact: true }).fill("typed-token");
  await page.getByRole("button", { name: "Add catalog" }).click();

  await page.getByRole("link", { name: "Edit" }).click();
  await expect(page.getByLabel("token", { exact: true })).toHaveValue("******");
  await page.getByLabel("Comment").fill("Its token has expired");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Its token has expired")).toBeVisible();
  await page.getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The last contact failed")).toBeVisible();
  expect(source.authorizations.at(-1)).toBe("Bearer typed-token");
  await expect(page.getByRole("main")).not.toContainText("typed-token");
  await review(page, "catalogs-one");

  await chooseAction(page, "refusing", "Delete");
  await tick(page.getByLabel("Force"));
  await page.getByLabel("Type refusing to confirm").fill("refusing");
  await submitDialog(page, "Delete catalog");
  await expect(page.getByRole("heading", { name: "Catalogs", level: 1 })).toBeVisible();
  source.close();
});

test("the connection of a catalog that an ingestion registered is edited", async ({ page, open, tarn }) => {
  await tarn.ingest("depots", "CREATE TABLE depots (id INTEGER)");
  const moved = tarn.sqlite("depots_moved", "CREATE TABLE depots (id INTEGER)");
  await open("/catalogs/depots");
  await page.getByRole("button", { name: "Edit connection" }).click();
  await page.getByLabel("path (required)").fill(moved);
  await page.getByRole("dialog").getByRole("button", { name: "Test connection" }).click();
  await expect(page.getByText("The connection works")).toBeVisible();
  await submitDialog(page, "Save");
  await expect(page.getByRole("region", { name: "Overview" })).toContainText(moved);
});
