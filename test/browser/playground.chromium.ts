// The playground, opened from the disk.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, expect, test } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { createSchoolsProgram, SCHOOLS_DATA } from "../diagnostics/support.js";
import { createUserProject } from "./project.js";

const { directory } = createUserProject();
execFileSync(process.execPath, ["--import", "tsx", "scripts/playground.ts", directory]);
const browser = await launchChromium();
afterAll(() => browser.close());
const page = await browser.newPage();
page.setDefaultTimeout(100_000);
const pageErrors: string[] = [];
page.on("pageerror", (error) => pageErrors.push(error.message));
page.on("console", (message) => pageErrors.push(message.text()));
afterEach(() => expect(pageErrors).toEqual([]));
await page.goto(pathToFileURL(join(directory, "index.html")).href);
await page.getByLabel("Seed").fill("1");

const waitForStatus = (text: RegExp) => page.locator("#status", { hasText: text }).waitFor();
const enterText = (editor: string, text: string) => page.locator(`#${editor} .cm-content`).fill(text);

async function runSampler() {
  await page.click("#run");
  await waitForStatus(/^(Done|Failed)/);
  return page.textContent("#error");
}

test("every example samples, and shows its summary and plots", async () => {
  await page.getByLabel("Chains", { exact: true }).fill("2");
  await page.getByLabel("Draws").fill("200");
  const variables = ["tau", "bait_ratio", "R0", "alpha[1]", "mu0"];
  expect(await page.locator("#examples option:not([hidden])").count()).toBe(variables.length);
  for (const [k, variable] of variables.entries()) {
    await page.selectOption("#examples", String(k));
    expect(await runSampler()).toBe("");
    expect(await page.locator("#report td:first-child").allTextContents()).toContain(variable);
    expect(await page.locator("#report .quantity svg").count()).toBeGreaterThan(6);
    expect(await page.locator("#chains span").allTextContents()).toEqual(["200 draws", "200 draws"]);
  }
});

test("the centred eight schools are reparameterised, and the report says so", async () => {
  await enterText("program", createSchoolsProgram());
  await enterText("data", JSON.stringify(SCHOOLS_DATA));
  expect(await runSampler()).toBe("");
  expect(await page.textContent("#report")).toContain("Warmup reparameterised theta");
});

test("an error is marked where it is, with its fix", async () => {
  await enterText("program", "parameters { real sigma; }\nmodel { sigme ~ normal(0, 1); }");
  expect(await page.textContent(".cm-lintRange-error")).toBe("sigme");
  await page.hover(".cm-lintRange-error");
  expect(await page.textContent(".cm-diagnostic")).toMatch(/Fix: .*sigma/);
  expect(await runSampler()).toContain("program:2:9");
});

test("errors in the data are shown, and an opened file fixes them", async () => {
  await enterText(
    "program",
    'data { int N; } transformed data { print("<b>", N); } generated quantities { int M = N; }',
  );
  await enterText("data", '{ "N": 1.5 }');
  expect(await runSampler()).toMatch(/N.*1\.5/);
  await page.setInputFiles("#file", { name: "data.R", mimeType: "text/plain", buffer: Buffer.from("N <- 7\r\n") });
  await page.locator("#data", { hasText: "N <- 7" }).waitFor();
  expect(await runSampler()).toBe("");
  expect(await page.textContent("#printed")).toBe("<b>7\n");
});

test.each([
  ['transformed data { real x = 0; print("in"); while (x < 2) x = sin(x); } generated quantities { real y = x; }'],
  ['parameters { real x; } model { print("in"); while (x < 1e9) target += sin(x); }'],
])("an endless loop can be stopped: %s", async (source) => {
  await enterText("program", source);
  await page.click("#run");
  await page.locator("#printed", { hasText: "in" }).waitFor();
  await page.click("#stop");
  await waitForStatus(/^Stopped/);
  // One worker checks the program, and one is ready for the next run.
  await expect.poll(() => page.workers().length, { timeout: 20_000 }).toBe(2);
});

test("the text persists across a reload, and Ctrl+Enter samples it", async () => {
  await enterText("program", "generated quantities { real kept = 1; }");
  await page.reload();
  expect(await page.textContent("#program .cm-content")).toContain("kept");
  await page.press("#program .cm-content", "ControlOrMeta+Enter");
  await waitForStatus(/^Done/);
});
