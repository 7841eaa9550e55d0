import { mkdirSync } from "node:fs";
import { expect, parent, review, test } from "./support";

test("descriptions and links are edited, and two versions compared", async ({ page, open, tarn }) => {
  await tarn.ingest(
    "sales",
    `CREATE TABLE buyers (id INTEGER PRIMARY KEY);
     CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_id INTEGER NOT NULL REFERENCES buyers, email VARCHAR(120),
       total DECIMAL(10,2) NOT NULL, currency CHAR(3) NOT NULL, placed_at TIMESTAMP NOT NULL, note TEXT);
     CREATE VIEW large_orders AS SELECT id, total FROM orders WHERE total > 500`,
  );
  await tarn.ingest(
    "sales",
    "ALTER TABLE orders DROP COLUMN note; ALTER TABLE orders ADD COLUMN shipped_on DATE",
  );

  await open("/asset/tables/sales.main.orders");
  const dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  await expect(page.getByText(/From the index, confirmed/)).toBeVisible();
  await press("Edit description");
  await dialog.getByLabel("Description").fill("One row for each paid order.");
  await press("Save");
  await press("Actions for total");
  await page.getByRole("menuitem", { name: "Edit description" }).click();
  await dialog.getByLabel("Description").fill("With tax, after discounts");
  await press("Save");
  await expect(page.getByRole("row", { name: /^total/ })).toContainText("With tax, after discounts");
  await press("Actions for email");
  await page.getByRole("menuitem", { name: "Edit tags" }).click();
  await dialog.getByRole("searchbox").fill("personal");
  await page.keyboard.press("Enter");
  await press("Save");
  await expect(page.getByRole("row", { name: /^email/ })).toContainText("personal");
  await press("Favorite");
  await expect(page.getByRole("button", { name: "Favorite" })).toHaveAttribute("aria-pressed", "true");
  expect(await tarn.cli("annotation", "get", "sales.main.orders")).toContain("One row for each paid order.");
  await review(page, "asset");

  await page.getByRole("tab", { name: "Details" }).click();
  await press("Add link");
  await dialog.getByLabel("Title").fill("Runbook");
  await dialog.getByLabel("Address").fill("javascript:void(0)");
  await press("Add");
  await expect(dialog.getByRole("alert")).toContainText("http");
  await dialog.getByLabel("Address").fill("https://wiki.example/orders");
  await press("Add");
  await expect(page.getByRole("link", { name: "Runbook" })).toHaveAttribute(
    "href",
    "https://wiki.example/orders",
  );
  await expect(page.getByRole("tabpanel")).toContainText("Last confirmed");
  await review(page, "asset-details");

  await page.getByRole("tab", { name: "Changes" }).click();
  await expect(page.getByRole("table", { name: "Changes" })).toContainText("Breaking");
  await review(page, "asset-changes");
  await press("Compare versions");
  await expect(page.getByRole("deletion")).toHaveText(/note TEXT/i);
  await expect(page.getByRole("insertion")).toHaveText(/shipped_on DATE/i);
  await page.reload();
  await expect(page.getByRole("insertion")).toBeVisible();
  await review(page, "asset-compare");
  await page.keyboard.press("Escape");

  await page.getByRole("treeitem", { name: "large_orders" }).click();
  await page.getByRole("tab", { name: "SQL" }).click();
  await expect(page.getByRole("textbox", { name: /^Query/ })).toContainText("WHERE total > 500");
  await review(page, "asset-sql");
  await page.getByRole("main").getByRole("link", { name: "Lineage" }).click();
  await expect(page).toHaveURL(/lineage\?asset=.*large_orders/);
});

test("nested columns unfold, and awkward names and markup stay text", async ({ page, open, tarn }) => {
  await tarn.ingest("partners", "CREATE TABLE plain (id INTEGER)");
  const name = "a.b/c%2F`<i>d</i>";
  const markup = "<img src=x> <b>bold</b>";
  const price = {
    name: "price",
    comment: "In cents",
    type: { kind: "TYPE_KIND_DECIMAL", precision: 9, scale: 2 },
  };
  const element = { name: "element", type: { kind: "TYPE_KIND_STRUCT", fields: [price] } };
  await tarn.api("AnnotationService/DeclareAsset", {
    parent: `${parent}/catalogs/partners/schemas/main`,
    asset: {
      kind: "ASSET_KIND_TABLE",
      shortName: name,
      comment: markup,
      properties: { delivery: markup },
      columns: [
        { name: "constructor", dataType: "string" },
        { name: "items", type: { kind: "TYPE_KIND_LIST", fields: [element] } },
      ],
    },
  });

  await open("/explore/partners.main");
  await page.getByRole("table").getByRole("link", { name }).click();
  await expect(page.getByRole("tab", { name: "Columns" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
  await expect(page.getByText(markup)).toBeVisible();
  const field = page.getByRole("row", { name: /price decimal\(9,2\).*In cents/ });
  await page.getByRole("searchbox").fill("pri");
  await expect(field).toBeVisible();
  await page.getByRole("searchbox").clear();
  await expect(field).toBeHidden();
  await page.getByRole("button", { name: "Fields of items" }).click();
  await page.getByRole("button", { name: "Fields of element" }).click();
  await expect(field).toBeVisible();
  await review(page, "asset-nested");
  await page.getByRole("tab", { name: "Details" }).click();
  await expect(page.getByRole("region", { name: "Properties" })).toContainText(`delivery${markup}`);

  await tarn.ingest("partners", "DROP TABLE plain");
  await open("/asset/tables/partners.main.plain?tab=history");
  await expect(page.getByText("This is gone from its source")).toBeVisible();
  await expect(page.getByRole("table", { name: "Changes" })).toContainText("Removed");
});

test("a fileset shows its files, and a model its versions", async ({ page, open, tarn }) => {
  mkdirSync(`${tarn.files}/inbox/2026`, { recursive: true });
  tarn.file("inbox/2026/scan-0001.txt", "scanned");
  for (const [catalog, type] of [
    ["scans", "fileset"],
    ["forecasts", "model"],
  ]) {
    await tarn.cli("catalog", "create", catalog, "--type", type);
    await tarn.cli("schema", "create", `${catalog}.main`);
  }
  const create = (catalog: string, asset: object) =>
    tarn.api("AssetService/CreateAsset", { parent: `${parent}/catalogs/${catalog}/schemas/main`, asset });
  await create("scans", {
    kind: "ASSET_KIND_FILESET",
    shortName: "inbox",
    storageLocation: `${tarn.files}/inbox`,
    fileset: { external: true },
  });
  const model = await create("forecasts", { kind: "ASSET_KIND_MODEL", shortName: "demand" });
  await tarn.api("AssetService/CreateModelVersion", {
    parent: model.name,
    modelVersion: { uri: "s3://models/demand/1", aliases: ["champion"] },
  });

  await open("/asset/filesets/scans.main.inbox");
  await page.getByRole("link", { name: "2026" }).click();
  await expect(page.getByRole("row", { name: /scan-0001\.txt 7 B/ })).toBeVisible();
  await open("/asset/models/forecasts.main.demand");
  await expect(page.getByRole("row", { name: /champion s3:\/\/models\/demand\/1/ })).toBeVisible();
});

test("a managed table is previewed at a version, and a virtual one names its producer and blockers", async ({
  page,
  open,
  tarn,
}) => {
  const table = `${parent}/catalogs/General/schemas/default/tables/lakes`;
  const write = (mode: string, csv: string) =>
    tarn.api("TableService/WriteTable", {
      name: table,
      mode,
      fileName: "lakes.csv",
      data: btoa(csv),
      last: true,
    });
  await write("WRITE_MODE_ERROR_IF_EXISTS", "name,depth\nRed Tarn,25\nBlea Water,63\n");
  await write("WRITE_MODE_APPEND", "name,depth\nAngle Tarn,9\n");
  const nodes = [
    { id: "readings", file: tarn.file("readings.csv", "lake,level\nRed Tarn,3\n") },
    { id: "out", inputs: ["readings"], write: { table: "lake_levels", virtual: true } },
  ];
  await tarn.cli("flow", "run", tarn.file("levels.yaml", JSON.stringify({ name: "levels", nodes })));

  await open("/asset/tables/General.default.lakes?tab=preview");
  const preview = page.getByRole("table", { name: "Preview" });
  await expect(preview).toContainText("Angle Tarn");
  await review(page, "asset-preview");
  await page.getByRole("tab", { name: "Delta history" }).click();
  await expect(page.getByRole("row", { name: /^1 .*Append/ })).toBeVisible();
  await review(page, "asset-delta-history");
  await page.getByRole("link", { name: "Preview version 0" }).click();
  await expect(preview).toContainText("Blea Water");
  await expect(preview).not.toContainText("Angle Tarn");

  await page.getByRole("treeitem", { name: "lake_levels" }).click();
  await page.getByRole("tab", { name: "Producer" }).click();
  await expect(
    page.getByRole("tabpanel").getByRole("link", { name: "General.default.levels" }),
  ).toBeVisible();
  await expect(page.getByRole("tabpanel").getByRole("listitem")).toContainText("readings");
  await review(page, "asset-producer");
});
