import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { decodeContent } from "../../src/report/encoding.js";
import { createCommandFixture } from "../cli/command.js";
import { SCHOOLS_DATA, createSchoolsProgram } from "../diagnostics/support.js";

const { directory, write, runStants, runJson, expectFailure } = createCommandFixture();
const readText = (name: string) => readFileSync(join(directory, name), "utf8");
const readContent = (name: string) => decodeContent(/id="content">([^<]*)</.exec(readText(name))![1]);
const SOURCE = `// </script><img src=x onerror="document.title = 'run'">${createSchoolsProgram()}`;

beforeAll(async () => {
  write("schools.stan", SOURCE);
  write("schools.json", JSON.stringify(SCHOOLS_DATA));
  await runJson("sample schools.stan -d schools.json --seed 1 --adaptation stan -o run");
  expect((await runStants("report run")).stdout.trim()).toBe(join("run", "report.html"));
});

test("a report has the run's statistics", async () => {
  const [content, { scores }] = await Promise.all([readContent("run/report.html"), runJson("loo run")]);
  expect(content).toMatchObject({ title: "schools.stan", source: SOURCE, seed: 1 });
  expect(content.quantities[0].name).toBe("tau");
  expect(content.predictions[0].elpd).toBe(scores[0].loo.elpd);
  const divergences = content.chains.reduce((sum, chain) => sum + chain.divergenceCount, 0);
  expect(content.warnings[0].message).toMatch(new RegExp(`^${divergences} of 4000 draws`));
});

test("it replaces a report, and nothing else", async () => {
  const before = readText("run/chain-1.csv");
  await expectFailure("report run -o run/chain-1.csv", 1, "exists, and is not a report");
  expect(readText("run/chain-1.csv")).toBe(before);
  write("old.html", readText("run/report.html"));
  await runStants("report run/chain-1.csv -v mu,tau -o old.html");
  expect((await readContent("old.html")).rows.map(([name]) => name)).toEqual(["mu", "tau"]);
});

test("it shows no file from outside the run directory", async () => {
  const manifest = JSON.parse(readText("run/run.json"));
  write("moved/run.json", JSON.stringify({ ...manifest, program: { ...manifest.program, main: "../schools.json" } }));
  for (const chain of [1, 2, 3, 4]) write(`moved/chain-${chain}.csv`, readText(`run/chain-${chain}.csv`));
  await runStants("report moved");
  expect((await readContent("moved/report.html")).source).toBeUndefined();
});

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((directory) => join(directory, "chromium"))
  .find(existsSync);

test.skipIf(!executablePath)("in Chromium it renders, handles clicks, and makes no network request", async () => {
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage();
    const events: string[] = [];
    page.on("pageerror", (error) => events.push(error.message));
    page.on("console", (message) => events.push(message.text()));
    page.on("request", (request) => events.push(request.url()));
    const url = pathToFileURL(join(directory, "run/report.html")).href;
    await page.goto(url);
    const getSection = (name: string) => page.getByRole("region", { name });
    expect(await page.locator("pre").textContent()).toBe(SOURCE);
    expect(await page.title()).toBe("schools.stan · stants report");

    const { quantities } = await readContent("run/report.html");
    const divergenceMarks = getSection("Pairs").locator("svg").first().locator('g[fill="#e0322f"] circle');
    expect(await divergenceMarks.count()).toBe(quantities[0].divergences.length);
    await getSection("Pairs").getByLabel("Quantity 2").selectOption("theta[5]");
    expect(await page.getByLabel("theta[5] against tau").count()).toBe(1);
    expect(await page.getByLabel("Pareto k of log_lik").locator("circle").count()).toBe(8);

    await getSection("Summary").getByLabel("Filter by name").fill("theta");
    await getSection("Summary").getByRole("button", { name: "mean" }).click();
    const means = (await getSection("Summary").locator("td:nth-child(2)").allTextContents()).map(Number);
    expect(means).toHaveLength(8);
    expect(means).toEqual(means.toSorted((a, b) => a - b));
    await getSection("Summary").getByRole("button", { name: "theta[8]" }).click();
    for (const plot of ["Trace", "Density", "Ranks"])
      expect(await page.getByLabel(`${plot} of theta[8]`).count()).toBe(1);
    expect(events).toEqual([url]);
  } finally {
    await browser.close();
  }
});
