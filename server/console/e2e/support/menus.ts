import type { Page } from "@playwright/test";
import { pick } from "./data";

/** Chooses from the menu of a row or a page. */
export async function chooseAction(page: Page, subject: string, action: string) {
  await pick(page, `Actions for ${subject}`, action);
}

/** Presses a dialog's button, and waits until that has closed it. */
export async function submitDialog(page: Page, button: string) {
  await page.getByRole("dialog").getByRole("button", { name: button, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
