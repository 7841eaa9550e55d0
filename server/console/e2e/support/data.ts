import { readFileSync } from "node:fs";
import type { Locator, Page } from "@playwright/test";
import type { Tarn } from "./server";

/** Creates a metalake, for a test that needs an empty one or models of its own, and gives its resource name. */
export async function newMetalake(tarn: Tarn, id: string): Promise<string> {
  return (await tarn.api("MetalakeService/CreateMetalake", { metalakeId: id, metalake: {} })).name;
}

export function setModel(tarn: Tarn, metalake: string, role: "chat" | "code", url: string) {
  const languageModel = { name: `${metalake}/languageModels/${role}`, url, model: "scripted" };
  return tarn.api("LanguageModelService/UpdateLanguageModel", { languageModel });
}

export function textFile(name: string, content: string) {
  return { name, mimeType: "text/plain", buffer: Buffer.from(content) };
}

/** Replaces all of a code editor's text, as pasting would. */
export async function replaceCode(editor: Locator, code: string) {
  await editor.press("ControlOrMeta+a");
  await editor.page().keyboard.insertText(code);
}

export async function pick(page: Page, menu: string, item: string) {
  await page.getByRole("button", { name: menu, exact: true }).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** The file that the browser saves when `act` is done. */
export async function downloaded(page: Page, act: () => Promise<void>) {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  const buffer = readFileSync(await download.path());
  return { name: download.suggestedFilename(), mimeType: "application/octet-stream", buffer };
}
