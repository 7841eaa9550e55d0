import { expect, parent, review, Tarn, test } from "./support";
import { startIssuer } from "./support/issuer";

test("the demo's link signs in, and the token leaves the address", async ({ page, tarn }) => {
  const reply = await page.goto(`${tarn.consoleUrl}/#token=${tarn.token}`);
  expect(reply!.headers()["content-security-policy"]).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self' 'nonce-[^']+';/,
  );
  await expect(page.getByRole("heading", { name: "Home" })).toBeVisible();
  await expect(page).toHaveURL(`${tarn.consoleUrl}/ui/m/default/`);

  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByRole("menuitemradio", { name: "Dark" }).click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a key signs in to the view that was asked for, until it is revoked", async ({ page, tarn }) => {
  await tarn.cli("user", "create", "visitor");
  const key = await tarn.api("IdentityService/CreateApiKey", {
    parent: `${parent}/users/visitor`,
    apiKeyId: "browser",
    apiKey: {},
  });
  await page.goto(`${tarn.consoleUrl}/ui/m/default/search?q=orders`);

  await page.getByLabel("Token").fill("not-a-token");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("You are not signed in");
  await page.getByLabel("Token").fill(key.token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Account: visitor" })).toBeVisible();
  await expect(page.getByText("Nothing matches")).toBeVisible();

  await tarn.api("IdentityService/RevokeApiKey", { name: key.name });
  await page.getByRole("link", { name: "Explore" }).click();
  await expect(page.getByRole("heading", { name: "Sign in to Tarn" })).toBeVisible();
});

test("an issuer signs in with a code and PKCE", async ({ page }) => {
  const issuer = await startIssuer("ann");
  const tarn = await Tarn.start(
    "serve",
    "--oidc-issuer",
    issuer.url,
    "--oidc-audience",
    "tarn",
    "--oidc-client-id",
    "tarn",
  );
  try {
    await tarn.cli("user", "create", "ann");
    await page.goto(`${tarn.consoleUrl}/ui/signed-in?code=stray&state=unknown`);
    await expect(page.getByRole("alert")).toContainText("not started in this tab");

    await page.goto(`${tarn.consoleUrl}/ui/m/default/explore`);
    const singleSignOn = page.getByRole("button", { name: "Continue with single sign-on" });
    await expect(singleSignOn).toBeVisible();
    await review(page, "sign-in");
    await singleSignOn.click();
    await expect(page.getByRole("heading", { name: "Explore" })).toBeVisible();

    await page.getByRole("button", { name: "Account: ann" }).click();
    await page.getByRole("menuitem", { name: "Sign out" }).click();
    await expect(singleSignOn).toBeVisible();
  } finally {
    await page.goto("about:blank");
    await tarn.stop();
    issuer.stop();
  }
});

test("metalakes are switched, and an unknown one offers the others", async ({ page, open, tarn }) => {
  await tarn.cli("metalake", "create", "research");
  await open("/", "nowhere");
  await page.getByRole("button", { name: "research" }).click();
  await expect(page.getByText("Nothing is cataloged yet")).toBeVisible();
  await review(page, "home-empty");

  await page.getByRole("button", { name: "Tarn, metalake research" }).click();
  await page.getByRole("menuitemradio", { name: "default" }).click();
  await page.getByRole("link", { name: "Explore" }).click();
  await expect(page.getByRole("treeitem", { name: "shop", exact: true })).toBeVisible();
});

test("a server without authentication asks for nothing", async ({ page }) => {
  const tarn = await Tarn.start("serve", "--no-auth");
  try {
    await page.goto(`${tarn.consoleUrl}/ui/`);
    await expect(page.getByText("Nothing is cataloged yet")).toBeVisible();
  } finally {
    await page.goto("about:blank");
    await tarn.stop();
  }
});
