import type { Page } from "@playwright/test";

/** Chooses from the menu of a row or a page. */
export async function chooseAction(page: Page, subject: string, action: string) {
  await page.getByRole("button", { name: `Actions for ${subject}`, exact: true }).click();
  await page.getByRole("menuitem", { name: action, exact: true }).click();
}

/** Presses a dialog's button, and waits until that has closed it. */
export async function submitDialog(page: Page, button: string) {
  await page.getByRole("dialog").getByRole("button", { name: button, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
