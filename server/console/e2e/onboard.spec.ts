import type { Page } from "@playwright/test";
import { expect, review, test, tick } from "./support";
import { newMetalake, setModel, textFile } from "./support/data";
import { gate, serveJson, serveModel } from "./support/outside";

const KEY = "key-that-no-model-sees";

async function begin(page: Page, label: string) {
  await page.getByLabel("Label", { exact: true }).fill(label);
  await page.getByRole("button", { name: "Begin" }).click();
  await expect(page.getByRole("heading", { name: `Onboard ${label}` })).toBeVisible();
}

function weatherDatasets(source: string) {
  const auth = { kind: "api_key", secret_keys: ["WEATHER_KEY"] };
  const dataset = (
    id: string,
    title: string,
    category: string,
    description: string,
    ...parameters: object[]
  ) => {
    return { id, title, category, description, parameters, auth, instruction: `GET ${source}/${id}` };
  };
  const parameter = (name: string, description: string, several: boolean) => {
    return { name, description, required: true, multi_valued: several };
  };
  const cities = parameter("cities", "The names of cities", true);
  const countries = parameter("countries", "ISO 3166 codes", true);
  return [
    dataset("forecast", "Daily forecast", "Weather", "One day in one city", cities),
    dataset(
      "alerts",
      "Storm alerts",
      "Weather",
      "A warning in force",
      parameter("day", "As 2031-12-24", false),
    ),
    dataset("stations", "Stations", "Reference", "A place that measures", countries),
    dataset("units", "Units", "Reference", "A unit of measurement"),
  ];
}

function scriptFor(address: string, parameter: string) {
  return `\`\`\`python
import json, os, urllib.parse, urllib.request

def fetch():
    query = urllib.parse.urlencode({"of": os.environ["TARN_TAP_PARAM_${parameter}"]})
    headers = {"x-api-key": os.environ["WEATHER_KEY"]}
    request = urllib.request.Request("${address}?" + query, headers=headers)
    yield from json.load(urllib.request.urlopen(request, timeout=30))
\`\`\``;
}

test("onboards a source by chat, through a repair, to landed tables", async ({ page, open, tarn }) => {
  const metalake = await newMetalake(tarn, "chatting");
  const source = await serveJson(({ url, request }) => {
    const asked = url.searchParams.get("of")!;
    const values: string[] = asked.startsWith("[") ? JSON.parse(asked) : [asked];
    return request.headers["x-api-key"] === KEY ? values.map((of) => ({ of, reading: 4 })) : undefined;
  });
  const [repair, prompts] = [gate(), [] as string[]];
  const model = await serveModel(async (prompt) => {
    prompts.push(prompt);
    if (prompt.includes("choose one outside source")) {
      return prompt.includes("Northwind, please")
        ? { reply: "Northwind Weather it is.", source: "Northwind Weather" }
        : {
            reply: "Northwind Weather needs a free key, and Polar Data a paid one. Which one?",
            source: null,
          };
    }
    if (prompt.includes("You list the datasets"))
      return { reply: "There are four.", datasets: weatherDatasets(source) };
    if (prompt.includes("list of values")) return { values: ["NO", "SE", "FI"] };
    if (prompt.includes("/forecast")) return scriptFor(`${source}/forecast`, "cities");
    if (prompt.includes("/stations")) return scriptFor(`${source}/stations`, "countries");
    if (!prompt.includes("KeyError")) return scriptFor(`${source}/alerts`, "misspelt");
    await repair.opened;
    return scriptFor(`${source}/alerts`, "day");
  });
  await setModel(tarn, metalake, "chat", model);
  await setModel(tarn, metalake, "code", model);
  await open("/onboard", "chatting");
  const dialog = page.getByRole("dialog");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await begin(page, "weather");

  for (const [said, answer] of [
    ["Daily weather for the Nordic capitals", "Which one?"],
    ["Northwind, please", "it is."],
  ]) {
    await expect(button("List its datasets")).toBeDisabled();
    await page.getByLabel("Message").fill(said);
    await page.getByLabel("Message").press("Enter");
    await expect(page.getByRole("log")).toContainText(answer);
  }
  await review(page, "onboard-chat");
  await button("List its datasets").click();

  await tick(page.getByRole("region", { name: "Weather", exact: true }).getByLabel("All of these"));
  await tick(page.getByLabel("Stations"));
  await expect(page.getByRole("status").filter({ hasText: /several values|multi-valued/ })).toBeVisible();
  await review(page, "onboard-datasets");
  await button("Continue").click();

  const parameter = (name: string) => page.getByRole("group", { name, exact: true });
  await parameter("day").getByLabel("Value").fill("{{TODAY}}");
  await parameter("cities").getByLabel("Taken from").selectOption("csv");
  const cities = '\uFEFFCapitals\r\n\r\ncountry;city\r\nNO;Oslo\r\nFI;"Helsinki; centre"\r\nNO; Oslo\r\n';
  await parameter("cities").getByLabel("CSV file").setInputFiles(textFile("cities.csv", cities));
  await parameter("cities").getByLabel("CSV column", { exact: true }).selectOption({ label: "city" });
  await expect(parameter("cities").getByLabel("Values")).toHaveValue("Oslo\nHelsinki; centre");
  await parameter("countries").getByLabel("Taken from").selectOption("generated");
  await parameter("countries").getByLabel("What to list").fill("The Nordic ISO codes");
  await button("Generate").click();
  await expect(parameter("countries").getByLabel("Values")).toHaveValue("NO\nSE\nFI");
  await button("New secret").click();
  await dialog.getByLabel("WEATHER_KEY").fill(KEY);
  await dialog.getByRole("button", { name: "Create" }).click();
  await expect(page.getByLabel("Secret", { exact: true })).toHaveValue("weather");

  await button("Build all").click();
  await expect(page.getByRole("row", { name: /Storm alerts .* Repairing/ })).toBeVisible();
  await expect(page.getByRole("row", { name: /Daily forecast .* Built/ })).toContainText("2 records");
  await review(page, "onboard-build");
  repair.open();
  await expect(page.getByRole("row", { name: /Storm alerts .* Built/ })).toContainText("after 1 repair");
  await button("Continue").click();

  await tick(page.getByLabel("Truncate for all"));
  const alerts = page.getByRole("row", { name: /^Storm alerts/ });
  await tick(alerts.getByLabel("Truncate"), false);
  await button("Edit pipeline weather_stations").click();
  await dialog.getByLabel("Table", { exact: true }).fill("stations");

  await dialog.getByRole("button", { name: "Keep" }).click();
  await expect(page.getByText("General.default.stations")).toBeVisible();
  await review(page, "onboard-pipelines");
  await button("Create 3 pipelines").click();

  await page.getByLabel("In English or cron").fill("every weekday at 4pm");
  await button("Use this").click();
  await expect(page.getByRole("list", { name: "Next times" }).getByText("16:00:00")).toHaveCount(5);
  await button("Schedule of weather_stations").click();
  await dialog.getByRole("button", { name: "No schedule" }).click();
  await dialog.getByRole("button", { name: "Keep" }).click();
  await review(page, "onboard-schedule");
  await button("Review and enable").click();
  await expect(dialog.getByRole("textbox", { name: "Script of weather_alerts" })).toContainText(
    "TARN_TAP_PARAM_day",
  );
  await dialog.getByRole("button", { name: "Enable and schedule" }).click();

  await button("Run all").click();
  await expect(page.getByText("3 of 3 runs succeeded")).toBeVisible();
  await expect(page.getByRole("link", { name: "Query" })).toHaveCount(3);
  await review(page, "onboard-run");
  const { taps } = await tarn.api("TapService/ListTaps", { parent: metalake });
  const { pipelines } = await tarn.api("PipelineService/ListPipelines", { parent: metalake });
  expect(taps.map((tap: { enabled?: boolean }) => tap.enabled ?? false)).toEqual([true, true, false]);
  expect(pipelines.map((it: { mode: string }) => it.mode.split("_")[2])).toEqual([
    "APPEND",
    "TRUNCATE",
    "TRUNCATE",
  ]);
  expect(prompts.join()).not.toContain(KEY);

  await page
    .getByRole("row", { name: /^weather_alerts/ })
    .getByRole("link", { name: "Query" })
    .click();
  await button("Run").click();
  await expect(page.getByRole("table", { name: "Result" })).toContainText(/\d{4}-\d\d-\d\d/);
});

const OPENAPI = `openapi: 3.0.3
info: {title: Corner Shop}
paths:
  /shops/{shop}/orders:
    get:
      operationId: orders
      summary: Orders
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        200: {content: {application/json: {schema: {properties: {items: {type: array}, next_cursor: {type: string}}}}}}
  /salaries:
    get:
      summary: Salaries
      responses:
        200: {content: {application/json: {schema: {type: array}}}}
`;

test("onboards from an OpenAPI document with no model, past a tap that fails", async ({
  page,
  open,
  tarn,
}) => {
  await newMetalake(tarn, "modelless");
  await tarn.cli(
    "--metalake",
    "modelless",
    "table",
    "register",
    tarn.file("shops.csv", "code\nnorth\nsouth\n"),
  );
  const source = await serveJson(({ url: { pathname, searchParams } }) => {
    if (!pathname.endsWith("/orders")) return undefined;
    return searchParams.has("cursor")
      ? { items: [{ id: 3 }] }
      : { items: [{ id: 1 }, { id: 2 }], next_cursor: "more" };
  });
  await page.setViewportSize({ width: 820, height: 1100 });
  await open("/onboard", "modelless");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await begin(page, "shop");

  await expect(page.getByText("No chat model is set")).toBeVisible();
  await expect(page.getByRole("link", { name: "Set a model" })).toBeVisible();

  await button("Use an OpenAPI document").click();
  await page.getByLabel("Document", { exact: true }).setInputFiles(textFile("shop.yaml", OPENAPI));
  await page.getByLabel("Base URL").fill(source);
  await button("List its datasets").click();
  await tick(page.getByRole("checkbox", { name: "Orders" }));
  await tick(page.getByRole("checkbox", { name: "Salaries" }));
  await button("Continue").click();
  await expect(page.getByRole("heading", { name: "Build the taps" })).toBeVisible();

  await page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("link").click();
  await expect(page.getByRole("row", { name: /shop Corner Shop 3 of 6: Build/ })).toBeVisible();
  await review(page, "onboard");
  await page.getByRole("link", { name: "shop", exact: true }).click();

  await page.getByLabel("Taken from").selectOption("column");
  await page.getByLabel("Table", { exact: true }).fill("shops");
  await page.getByLabel("Column", { exact: true }).fill("code");
  await button("Build all").click();
  await expect(page.getByRole("row", { name: /^Salaries .* Failed/ })).toContainText("403");

  await button("Read the script of shop_orders").click();
  await expect(page.getByRole("textbox", { name: "Script of shop_orders" })).toContainText(source);
  await page.keyboard.press("Escape");
  await button("Continue").click();
  await expect(page.getByLabel("Truncate")).toBeChecked();
  await button("Create 1 pipeline").click();

  await button("Daily").click();
  await tick(page.getByLabel("Save as paused"));
  await button("Save the schedules").click();
  await button("Run all").click();
  await expect(page.getByRole("row", { name: /Paused Succeeded 6 rows landed/ })).toBeVisible();
  await page.getByRole("link", { name: "Open the label" }).click();
  await expect(
    page.getByRole("row", { name: /^shop_orders Tap .* Disabled Test passed Succeeded/ }),
  ).toBeVisible();
  await review(page, "labels-tablet");
});
