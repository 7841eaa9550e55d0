import { expect, review, test, tick } from "./support";
import { downloaded, newMetalake, pick, replaceCode, setModel, textFile } from "./support/data";
import { submitDialog } from "./support/menus";
import { gate, serveJson, serveModel } from "./support/outside";

test("renames, enables in order, downloads, deletes, imports and moves", async ({ page, open, tarn }) => {
  const parent = await newMetalake(tarn, "grouped");
  const firstRun = gate();
  const source = await serveJson(async ({ body }) => {
    if (!JSON.parse(body).testLimit) await firstRun.opened;
    return [{ symbol: "ABC" }, { symbol: "XYZ" }];
  });
  for (const [id, taps] of Object.entries({ symbols: [], prices: ["symbols"] })) {
    await tarn.api("PipelineService/CreatePipeline", {
      parent,
      pipelineId: id,
      pipeline: { label: "Market" },
    });
    const tap = { endpoint: source, pipeline: id, label: "Market", dependsOn: { taps } };
    await tarn.api("TapService/CreateTap", { parent, tapId: id, tap });
  }
  await tarn.api("PipelineService/CreatePipeline", {
    parent,
    pipelineId: "ledger",
    pipeline: { label: "Finance" },
  });
  await tarn.api("PipelineService/CreatePipeline", { parent, pipelineId: "scratch", pipeline: {} });
  await tarn.cli("--metalake", "grouped", "user", "create", "loader");
  await tarn.cli(
    "--metalake",
    "grouped",
    "key",
    "create",
    "nightly",
    "--user",
    "loader",
    "--label",
    "Market",
  );

  await open("/labels", "grouped");
  const card = (name: string) => page.getByRole("region", { name, exact: true });
  const dialog = page.getByRole("dialog");
  await expect(card("Market")).toContainText("2 taps");
  await expect(card("Uncataloged")).toContainText("1 pipeline");
  await page.getByRole("button", { name: "Market", exact: true }).click();
  await expect(page.getByRole("row", { name: /^prices Tap .* Disabled Not tested/ })).toContainText(
    "Level 2, waits for symbols",
  );

  const newName = page.getByLabel("New name of Market");
  await page.getByRole("button", { name: "Rename Market" }).click();
  await newName.fill("Never");
  await newName.press("Escape");
  await expect(page.getByRole("button", { name: "Market", exact: true })).toBeFocused();
  await page.getByRole("button", { name: "Rename Market" }).click();
  await newName.fill("Finance");
  await newName.press("Enter");
  await expect(newName).toHaveAccessibleDescription(/Finance.*exists/);
  await newName.fill("Market data");
  await newName.press("Enter");
  const keys = page.getByRole("status").filter({ hasText: "API keys that stay narrowed to Market" });
  await expect(keys).toContainText("nightly, of user loader");

  const progress = page.getByRole("group", { name: "Enabling in order" });
  await card("Market_data").getByRole("button", { name: "Enable in order" }).click();
  await expect(dialog.getByRole("row", { name: /^2 prices/ })).toBeVisible();

  await dialog.getByRole("button", { name: "Start" }).click();
  await expect(progress.getByRole("row", { name: /symbols Running/ })).toBeVisible();
  await progress.getByRole("button", { name: "Cancel" }).click();
  await expect(progress).toContainText("It stops after the current tap");
  firstRun.open();
  await expect(progress.getByRole("row", { name: /symbols Landed 2/ })).toBeVisible();
  await expect(progress.getByRole("row", { name: /prices Cancelled/ })).toBeVisible();
  await card("Market_data").getByRole("button", { name: "Enable in order" }).click();
  await dialog.getByRole("button", { name: "Start" }).click();
  await expect(progress).toContainText("2 of 2 landed");
  await expect(
    page.getByRole("row", { name: /^prices Tap .* Enabled Test passed Succeeded .* 2 / }),
  ).toBeVisible();
  await review(page, "labels");
  await keys.getByRole("button", { name: "Dismiss" }).click();
  await expect(keys).toBeHidden();

  const archive = await downloaded(page, () => pick(page, "Actions for Market_data", "Download"));
  expect(archive.name).toBe("Market_data.zip");
  await page.getByRole("button", { name: "Import" }).click();
  await dialog.getByLabel("Archive").setInputFiles(archive);
  await expect(dialog.getByRole("alert")).toContainText("tap prices exists");
  await expect(dialog.getByRole("button", { name: "Import" })).toBeDisabled();

  await tick(dialog.getByLabel("Overwrite the label"));
  await dialog.getByLabel("Type Market_data to confirm").fill("Market_data");
  await submitDialog(page, "Overwrite");
  await expect(page.getByRole("row", { name: /^prices Tap .* Disabled/ })).toBeVisible();
  await page.getByRole("status").filter({ hasText: "Imported Market_data" }).getByRole("button").click();

  await pick(page, "Actions for Market_data", "Delete");
  await expect(dialog.getByLabel("Keep its items")).toBeChecked();
  await tick(dialog.getByLabel("Delete its items and their data"));
  await expect(dialog.getByRole("button", { name: "Delete everything" })).toBeDisabled();
  await dialog.getByLabel("Type Market_data to confirm").fill("Market_data");
  await submitDialog(page, "Delete everything");
  await expect(card("Market_data")).toBeHidden();
  expect((await tarn.api("TableService/ListTables", { parent })).tables).toEqual([]);

  await page.getByRole("button", { name: "Import" }).click();
  await dialog.getByLabel("Archive").setInputFiles(archive);
  await dialog.getByLabel("Name", { exact: true }).fill("Trading");
  await dialog.getByRole("button", { name: "Import" }).click();
  await expect(page.getByText("1 reads from other taps")).toBeVisible();

  await pick(page, "Actions for tap prices", "Move");
  await dialog.getByLabel("Move to").fill("Finance");
  await dialog.getByRole("button", { name: "Move" }).click();
  await expect(card("Finance")).toContainText("1 tap");
  await pick(page, "Actions for Trading", "Move all items");
  await dialog.getByLabel("Move to").fill("Finance");
  await dialog.getByRole("button", { name: "Move all" }).click();
  await expect(card("Finance")).toContainText("3 pipelines");
  await pick(page, "Actions for Finance", "Delete");
  await dialog.getByRole("button", { name: "Delete label" }).click();
  await expect(card("Uncataloged")).toContainText("4 pipelines");
});

const SCRIPT = `import json, os

def fetch():
    for shop in json.loads(os.environ["TARN_TAP_PARAM_shops"]):
        print("fetching", shop)
        yield {"id": 9007199254740993, "shop": shop, "amount": 12}
`;

test("edits a pipeline and a tap, and lands records through them", async ({ page, open, tarn }) => {
  const parent = await newMetalake(tarn, "edited");
  const model = await serveModel((prompt) =>
    prompt.includes("quality rule") ? '```sql\n"amount" >= 0\n```' : `\`\`\`python\n${SCRIPT}\`\`\``,
  );
  await setModel(tarn, parent, "code", model);
  await open("/labels", "edited");
  const dialog = page.getByRole("dialog");

  await pick(page, "New", "Pipeline");
  await page.getByLabel("Name", { exact: true }).fill("orders");
  await page.getByLabel("Label", { exact: true }).fill("Shop");
  for (const [name, type] of Object.entries({ shop: "string", amount: "bigint" })) {
    await page.getByRole("button", { name: "Add a field" }).click();
    await page.getByLabel("Field name").last().fill(name);
    await page.getByLabel("Type", { exact: true }).last().fill(type);
  }
  await page.getByRole("button", { name: "Add a rule" }).click();
  await tick(page.getByRole("radio", { name: "English" }));
  await page.getByLabel("Instruction").fill("Amounts are never negative");
  await page.getByLabel("Mode").selectOption({ label: "Upsert: update rows by key, and add the others" });
  await page.getByLabel("Key columns").fill("shop");
  await page.getByRole("button", { name: "Create pipeline" }).click();
  await expect(page.getByRole("textbox", { name: "Generated SQL" })).toContainText(">= 0");

  await page.getByRole("button", { name: "Add a transform" }).click();
  const transform = page.getByRole("textbox", { name: "SQL of transform" });
  await replaceCode(transform, "SELECT shop, price FROM records");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("price");
  await replaceCode(transform, "SELECT shop, amount * 100 AS cents FROM records");
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Unsaved changes")).toBeHidden();

  // Someone else's change is not overwritten, even after the page has read it.
  await page.getByLabel("Description").fill("Mine");
  await tarn.api("PipelineService/UpdatePipeline", {
    pipeline: { name: `${parent}/pipelines/orders`, description: "Theirs" },
  });
  await page.getByRole("button", { name: "Save", exact: true }).click();
  await expect(page.getByText("Theirs")).toBeVisible();
  await Promise.all([
    page.waitForResponse(/UpdatePipeline/),
    page.getByRole("button", { name: "Save", exact: true }).click(),
  ]);
  await expect(page.getByRole("alert")).toContainText("changed");
  await page.getByRole("button", { name: "Discard" }).click();
  await expect(page.getByLabel("Description")).toHaveValue("Theirs");

  await page.getByRole("button", { name: "Load a file" }).click();
  await dialog
    .getByLabel("File", { exact: true })
    .setInputFiles(textFile("may.csv", "shop,amount\nOslo,5\nRiga,-1\n"));
  await dialog.getByRole("button", { name: "Load" }).click();
  await expect(page.getByText("Rejected 1", { exact: true })).toBeVisible();
  await review(page, "pipeline");
  await page.getByRole("tab", { name: "Rejected rows" }).click();
  await expect(page.getByRole("table", { name: "Rejected rows" })).toContainText("Riga");
  await pick(page, "More actions", "Lineage");
  await expect(page.getByRole("heading", { name: "pipeline:orders", level: 1 })).toBeVisible();
  await page.goBack();

  await page.getByRole("link", { name: "Shop", exact: true }).click();
  await pick(page, "Actions for Shop", "New tap");
  await page.getByLabel("Name", { exact: true }).fill("orders");
  await page.getByLabel("Pipeline", { exact: true }).fill("orders");
  await page.getByRole("button", { name: "Write with a model" }).click();
  await dialog.getByLabel("What to fetch").fill("Each shop's orders");
  await dialog.getByRole("button", { name: "Write" }).click();
  await expect(page.getByRole("textbox", { name: "Script", exact: true })).toContainText(
    "TARN_TAP_PARAM_shops",
  );
  await page.getByRole("button", { name: "Create tap" }).click();
  await expect(page.getByRole("button", { name: "Run once" })).toBeDisabled();
  await page.getByRole("button", { name: "Test", exact: true }).click();
  await expect(page.getByRole("alert")).toContainText("KeyError");

  await page.getByRole("tab", { name: "Definition" }).click();
  await page.getByLabel("New parameter").fill("shops");
  await page.getByLabel("New parameter").press("Enter");
  await page.getByLabel("Taken from").selectOption("list");
  await page.getByLabel("Values").fill("Oslo\nTurku");
  await review(page, "tap");
  await page.getByRole("button", { name: "Save and test" }).click();
  await expect(page.getByRole("table", { name: "Sample records" })).toContainText("9007199254740993");
  await page.getByRole("button", { name: "Run once" }).click();
  await expect(page.getByText("Last run Succeeded 2 records")).toBeVisible();
  await page.getByRole("switch", { name: "Enabled" }).click();
  await expect(page.getByRole("switch", { name: "Enabled" })).toBeChecked();
  await review(page, "tap-test");
  const landed = () =>
    tarn.cli("--metalake", "edited", "sql", "SELECT * FROM orders ORDER BY 1", "--format", "csv");
  expect(await landed()).toBe("shop,cents\nOslo,1200\nTurku,1200\n");
  for (const action of ["Set the cursor", "Delete"]) {
    await pick(page, "More actions", action);
    await submitDialog(page, "Cancel");
  }
  await pick(page, "More actions", "Lineage");
  await expect(page.getByRole("heading", { name: "tap:orders", level: 1 })).toBeVisible();
  await page.goBack();

  await page.getByRole("link", { name: "Shop", exact: true }).click();
  await pick(page, "Actions for pipeline orders", "Delete");
  await tick(dialog.getByLabel("Data only"));
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("Deleted the data of pipeline orders")).toBeVisible();
  expect(await landed()).toBe("shop,cents\n");
});
