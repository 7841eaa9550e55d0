import type { Page } from "@playwright/test";
import { expect, parent, review, test, tick } from "./support";
import { chooseAction, submitDialog } from "./support/menus";
import { standIn } from "./support/stand-in";

const go = (page: Page, section: string) =>
  page.getByRole("navigation", { name: "Settings" }).getByRole("link", { name: section }).click();

async function begin(page: Page, noun: string, name: string, comment = "") {
  await page.getByRole("button", { name: `New ${noun}` }).click();
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByLabel("Comment").fill(comment);
}

test("a user gets a group, a role and a key, and the audit log tells of it", async ({ page, open, tarn }) => {
  await open("/settings");
  await begin(page, "user", "reporter", "Builds the weekly report");
  await tick(page.getByLabel("Service account"));
  await submitDialog(page, "Create");

  await go(page, "Groups");
  await begin(page, "group", "reporting");
  await submitDialog(page, "Create");
  await chooseAction(page, "reporting", "Members");
  await tick(page.getByRole("checkbox", { name: "reporter" }));
  await submitDialog(page, "Save");
  await expect(page.getByRole("row", { name: /reporting/ })).toContainText("reporter");

  await go(page, "Roles");
  await begin(page, "role", "shop_readers", "Reads the shop, but not its customers");
  await submitDialog(page, "Create");
  await page.getByRole("button", { name: "Add grants" }).click();
  await page.getByLabel("Named").fill("shop");
  for (const name of ["USE_CATALOG", "USE_SCHEMA", "SELECT_TABLE"])
    await tick(page.getByRole("checkbox", { name }));
  await submitDialog(page, "Add");
  await page.getByRole("button", { name: "Add grants" }).click();
  await page.getByLabel("On a").selectOption("Table");
  await page.getByLabel("Named").fill("shop.main.customers");
  await tick(page.getByRole("checkbox", { name: "SELECT_TABLE" }));
  await tick(page.getByRole("radio", { name: "Deny" }));
  await submitDialog(page, "Add");
  await page.getByRole("button", { name: "Assign" }).click();
  await tick(page.getByRole("checkbox", { name: "reporting" }));
  await submitDialog(page, "Save");
  await expect(page.getByRole("region", { name: "Holders" })).toContainText("reporting");
  await review(page, "settings-role");

  await go(page, "API keys");
  await begin(page, "key", "weekly");
  await page.getByLabel("User", { exact: true }).selectOption("reporter");
  await page.getByText("Narrow what it may do").click();
  await expect(page.getByLabel("Label", { exact: true })).toHaveAttribute("placeholder", "Any");
  await page.getByRole("button", { name: "Create" }).click();
  const token = await page.getByRole("group", { name: "Token" }).innerText();
  await submitDialog(page, "Done");
  async function statusOf(table: string) {
    const response = await fetch(`${tarn.url}/tarn.v1.AssetService/GetAsset`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ name: `${parent}/catalogs/shop/schemas/main/tables/${table}` }),
    });
    return response.status;
  }
  expect([await statusOf("orders"), await statusOf("customers")]).toEqual([200, 403]);
  await review(page, "settings-keys");

  await go(page, "Roles");
  await page.getByRole("link", { name: "shop_readers" }).click();
  const revoke = page.getByRole("button", { name: "Revoke SELECT_TABLE on shop.main.customers" });
  await revoke.click();
  // Asking any sooner could add a denial to the audit log.
  await expect(revoke).toHaveCount(0);
  expect(await statusOf("customers")).toBe(200);
  await go(page, "API keys");
  await chooseAction(page, "weekly", "Revoke");
  await submitDialog(page, "Revoke key");
  await expect.poll(() => statusOf("orders")).toBe(401);

  await go(page, "Audit log");
  await expect(page.getByRole("row", { name: /RevokeApiKey/ }).first()).toContainText("weekly");
  await review(page, "settings-audit");
  await page.getByLabel("Actor").fill("reporter");
  await page.getByLabel("Outcome").selectOption("Denied");
  await expect(page.getByRole("table", { name: "Audit log" }).getByRole("row")).toHaveText([
    /Actor/,
    /GetAsset.*shop\.main\.customers/,
  ]);

  await go(page, "Users");
  await chooseAction(page, "reporter", "Disable");
  await expect(page.getByRole("row", { name: /reporter/ })).toContainText(
    /Service account.*reporting.*Disabled/,
  );
  await review(page, "settings-users");
  await chooseAction(page, "reporter", "Delete");
  await submitDialog(page, "Delete user");
  await expect(page.getByRole("row", { name: /reporter/ })).toHaveCount(0);
});

test("a model is set up with a named secret, which is then rotated", async ({ page, open, tarn }) => {
  const reply = {
    choices: [{ message: { role: "assistant", content: '{"ready": true}' }, finish_reason: "stop" }],
  };
  const model = await standIn((response) => response.end(JSON.stringify(reply)));
  // Other specs set the models of the default metalake.
  await tarn.cli("metalake", "create", "modelling");
  await open("/settings/secrets", "modelling");
  await begin(page, "secret", "assistant", "The model endpoint's key");
  await page.getByLabel("Key 1", { exact: true }).fill("key");
  await page.getByLabel("Value 1").fill("first-key");
  await submitDialog(page, "Create");

  await go(page, "Models");
  const card = page.getByRole("region", { name: "Chat model" });
  await card.getByRole("button", { name: "Set up" }).click();
  await page.getByLabel("URL", { exact: true }).fill(`${model.url}/v1`);
  await page.getByLabel("Model", { exact: true }).fill("small");
  await page.getByRole("button", { name: "Use a named secret for API key" }).click();
  await page.getByRole("menuitem", { name: "assistant.key" }).click();
  await submitDialog(page, "Save");
  await card.getByRole("button", { name: "Test" }).click();
  await expect(card).toContainText("It answered in");
  await review(page, "settings-models");

  await go(page, "Secrets");
  await chooseAction(page, "assistant", "Edit");
  await expect(page.getByLabel("Value 1")).toHaveValue("******");
  await page.getByLabel("Value 1").fill("second-key");
  await submitDialog(page, "Save");
  await go(page, "Models");
  await card.getByRole("button", { name: "Test" }).click();
  await expect(card).toContainText("It answered in");
  expect(model.authorizations).toEqual(["Bearer first-key", "Bearer second-key"]);
  await card.getByRole("button", { name: "Unset" }).click();
  await submitDialog(page, "Unset");
  await expect(card).toContainText("None is set.");
  model.close();
});

test("a tag is renamed and spread along lineage, and a policy is checked", async ({ page, open, tarn }) => {
  await tarn.ingest(
    "clinic",
    "CREATE TABLE Patients (email TEXT); CREATE VIEW reminders AS SELECT email AS address FROM Patients",
  );
  await open("/settings/tags");
  await begin(page, "tag", "medicl", "About someone's health");
  await submitDialog(page, "Create");
  await chooseAction(page, "medicl", "Edit");
  await page.getByLabel("Name", { exact: true }).fill("medical");
  await submitDialog(page, "Save");
  await tarn.cli("tag", "attach", "medical", "clinic.main.Patients", "--column", "email");
  await page.getByRole("link", { name: "medical" }).click();
  await page.getByRole("tab", { name: "Suggestions" }).click();
  await page
    .getByRole("row", { name: /reminders/ })
    .getByRole("button", { name: "Attach" })
    .click();
  await expect(page.getByText("Nothing to suggest")).toBeVisible();
  await page.getByRole("tab", { name: "Attached to" }).click();
  await page.getByRole("button", { name: "Detach from clinic.main.Patients.email" }).click();
  await expect(page.getByRole("table", { name: "Tagged objects" }).getByRole("row")).toHaveText([
    /Object/,
    /reminders.*address/,
  ]);

  await go(page, "Policies");
  await begin(page, "policy", "lower_case", "Names that need no quotes");
  await page.getByLabel("Type").selectOption("Naming pattern");
  await page.getByLabel("Content").fill('{"patern": "[a-z_]+"}');
  await tick(page.getByRole("checkbox", { name: "Table" }));
  await page.getByRole("button", { name: "Create" }).click();
  await expect(page.getByRole("alert")).toContainText("patern");
  await review(page, "settings-policy-form");
  await page.getByLabel("Content").fill('{"pattern": "[a-z_]+"}');
  await submitDialog(page, "Create");
  await tarn.cli("policy", "attach", "lower_case", "clinic");
  await page.getByRole("link", { name: "lower_case" }).click();
  await page.getByRole("tab", { name: "Violations" }).click();
  await expect(page.getByRole("table", { name: "Violations" })).toContainText("clinic.main.Patients");
  await page.setViewportSize({ width: 820, height: 1000 });
  await review(page, "settings-policy-tablet");
  await go(page, "Policies");
  await chooseAction(page, "lower_case", "Disable");
  await expect(page.getByRole("row", { name: /lower_case/ })).toContainText("Disabled");
});
