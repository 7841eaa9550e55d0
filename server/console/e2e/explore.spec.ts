import { rmSync } from "node:fs";
import { expect, review, test, tick } from "./support";

test("the tree reads the index or the source, and a dead source fails alone", async ({
  page,
  open,
  tarn,
}) => {
  await tarn.ingest("crm", "CREATE TABLE accounts (id INTEGER)");
  tarn.sqlite("crm", "CREATE TABLE leads (id INTEGER)");
  await tarn.ingest("archive", "CREATE TABLE letters (id INTEGER)");
  rmSync(`${tarn.files}/archive.db`);
  await tarn.cli("catalog", "create", "registry", "--type", "model");

  await open("/explore");
  const item = (name: string) => page.getByRole("treeitem", { name, exact: true });
  const branch = (name: string) => page.getByRole("tree").getByRole("group", { name, exact: true });
  await expect(branch("Model").getByRole("treeitem", { name: "registry" })).toBeVisible();
  await branch("Relational").getByRole("treeitem", { name: "crm" }).press("ArrowRight");
  await expect(item("main")).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(page.getByText(/From the index, confirmed (just now|\d minutes? ago)/)).toBeVisible();
  await expect(item("accounts")).toBeVisible();
  await expect(item("leads")).toBeHidden();
  await item("archive").press("ArrowRight");
  await expect(branch("archive").getByRole("treeitem", { name: "main" })).toBeVisible();

  await page.getByRole("switch", { name: "Live" }).click();
  await expect(page).toHaveURL(/explore\/crm\.main\?view=live$/);
  await expect(page.getByRole("table", { name: "Assets" })).toContainText("leads");
  await expect(branch("archive")).toContainText("Try again");
  await expect(item("leads")).toBeVisible();
  await review(page, "explore-dead-source");
});

test("a schema is created in the source", async ({ page, open, tarn }) => {
  await tarn.cli("catalog", "create", "documents", "--type", "fileset");
  await open("/explore/documents");
  await expect(page.getByText("Not in the index")).toBeVisible();
  await page.getByRole("button", { name: "Create schema" }).click();
  await page.getByLabel("Name").fill("contracts");
  await page.getByLabel("Comment").fill("Signed copies");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "contracts", level: 1 })).toBeVisible();
  await expect(page.getByText("This schema is empty")).toBeVisible();
  expect(await tarn.cli("schema", "get", "documents.contracts")).toContain("Signed copies");
});

test("a header's owner, grants, tags and policies are edited, and rows are tagged together", async ({
  page,
  open,
  tarn,
}) => {
  const tables = ["employees", "salaries", "teams", "absences", "reviews"];
  await tarn.ingest("people", tables.map((name) => `CREATE TABLE ${name} (id INTEGER, name TEXT)`).join(";"));
  await tarn.cli("annotation", "set", "people.main", "Staff records, copied from payroll each night.");
  await tarn.cli("annotation", "set", "people.main.employees", "One row for each current employee");
  await tarn.cli("group", "create", "personnel");
  await tarn.cli("role", "create", "auditors");
  await tarn.api("PolicyService/CreatePolicy", {
    parent: "metalakes/default",
    policyId: "retention",
    policy: { type: "POLICY_TYPE_CUSTOM" },
  });

  await open("/explore/people.main");
  const cell = (name: string) => page.getByRole("group", { name, exact: true });
  const dialog = page.getByRole("dialog");
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();

  await press("Edit owner");
  await dialog.getByRole("combobox").selectOption({ label: "personnel (group)" });
  await press("Save");
  await expect(cell("Owner")).toContainText("personnel");

  await press("Edit grants");
  await dialog.getByLabel("Role").selectOption({ label: "auditors" });
  await press("Add grant");
  await expect(dialog.getByRole("row", { name: /auditors USE_SCHEMA Allow/ })).toBeVisible();
  await dialog.getByLabel("Privilege").selectOption("SELECT_TABLE");
  await press("Add grant");
  await press("Revoke USE_SCHEMA from auditors");
  await expect(dialog.getByRole("row", { name: /auditors/ })).toHaveText([/SELECT_TABLE/]);
  await review(page, "explore-grants");
  await press("Done");
  await expect(cell("Grants")).toContainText("auditors");

  await press("Edit policies");
  await tick(dialog.getByRole("checkbox", { name: "retention" }));
  await press("Save");
  await expect(cell("Policies")).toContainText("retention");

  await press("Edit tags");
  await dialog.getByRole("searchbox").fill("internal");
  await page.keyboard.press("Enter");
  await press("Save");
  await expect(cell("Tags")).toContainText("internal");

  await tick(page.getByRole("checkbox", { name: "Select salaries" }));
  await tick(page.getByRole("checkbox", { name: "Select reviews" }));
  await press("Tag 2 selected");
  await dialog.getByRole("searchbox").fill("secret");
  await press("Create “secret”");
  await press("Add tags");
  await expect(page.getByRole("row").filter({ hasText: "secret" })).toHaveText([
    /reviews|salaries/,
    /reviews|salaries/,
  ]);
  await review(page, "explore");

  await press("Edit tags");
  await tick(dialog.getByRole("checkbox", { name: "internal" }), false);
  await press("Save");
  await expect(cell("Tags")).not.toContainText("internal");

  await page.setViewportSize({ width: 820, height: 1100 });
  await review(page, "explore-tablet");
  expect(await page.getByRole("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
});
