// npm run bundle && npx tsx bench/browser.ts [sizes] [gradients] [runs] [--models DIRECTORY] [--every N]
// Prints a row for each model, and the summaries that docs/browser.md quotes. DIRECTORY has a subdirectory for each
// case, with its model.stan and data.json.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { brotliCompressSync } from "node:zlib";
import { launchChromium } from "../scripts/chromium.js";
import { EXAMPLES } from "../scripts/examples.js";
import { builtPackage, measureGzippedSize, UserProject } from "../scripts/user-project.js";
import { generateData, MODEL_NAMES } from "./model-data.js";
import { getProjectPath, getScratchPath, computeGeometricMean, computeMedian, printTable } from "./support.js";

interface Case {
  readonly name: string;
  readonly source: string;
  readonly data: string;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { models: { type: "string" }, every: { type: "string", default: "1" } },
});
const project = new UserProject(getScratchPath("project"));

const readCase = (name: string, source: string, data: string): Case => ({
  name,
  source: readFileSync(source, "utf8"),
  data: readFileSync(data, "utf8"),
});

const readDirectoryCases = (root: string): Case[] =>
  readdirSync(root)
    .filter((name) => existsSync(join(root, name, "model.stan")))
    .map((name) => readCase(name, join(root, name, "model.stan"), join(root, name, "data.json")));

const createOwnCases = (): Case[] =>
  MODEL_NAMES.flatMap((name) =>
    (["small", "large"] as const).map((size) => ({
      name: `${name}, ${size}`,
      source: readFileSync(getProjectPath(`bench/models/${name}.stan`), "utf8"),
      data: JSON.stringify(generateData(name, size)),
    })),
  );

const selectCases = (getDefaultCases: () => Case[]): Case[] =>
  (values.models ? readDirectoryCases(values.models) : getDefaultCases()).filter(
    (_, k) => k % Number(values.every) === 0,
  );

async function compareSizes(): Promise<void> {
  const printRow = printTable("Bundle", "gzip, KB", "Brotli, KB");
  const printSizes = (name: string, bundle: string): number => {
    printRow(name, measureGzippedSize(bundle) / 1000, brotliCompressSync(bundle).length / 1000);
    return measureGzippedSize(bundle) / 1000;
  };
  printSizes("all of stants", await project.bundleFullPackage());
  printSizes(
    "the runtime, with no model",
    await project.bundle(`export { defineProgram, sample } from "stants/runtime";`),
  );
  const sizes: number[] = [];
  for (const { name, source } of selectCases(() => EXAMPLES))
    sizes.push(printSizes(name, await project.bundlePrecompiled(source)));
  console.log(`\n${sizes.length} models, gzipped: median ${computeMedian(sizes)} KB, largest ${Math.max(...sizes)} KB`);
}

/** It runs in Node and, from its text, in a page. */
type Timing = (stants: typeof builtPackage, item: Case) => Promise<number>;

const measureGradientNanoseconds: Timing = async ({ compile, parseData }, { source, data }) => {
  const model = (await compile(source)).bind(await parseData(data), { seed: 1 });
  const q = Float64Array.from({ length: model.dimension }, (_, k) => 0.3 * Math.sin(k + 1));
  const gradient = new Float64Array(q.length);
  const batches = Array.from({ length: 14 }, () => {
    const start = performance.now();
    let calls = 0;
    while (performance.now() - start < 30)
      for (let remaining = 1 + (calls >> 2); remaining > 0; remaining--, calls++) model.gradient(q, gradient);
    return ((performance.now() - start) * 1e6) / calls;
  });
  return batches.slice(7).sort((a, b) => a - b)[3];
};

const measureRunSeconds: Timing = async ({ compile, parseData, sample }, { source, data }) => {
  const start = performance.now();
  const model = (await compile(source)).bind(await parseData(data), { seed: 1 });
  (await sample(model, { seed: 1 })).summary();
  return (performance.now() - start) / 1000;
};

/** Node and Chromium alternate for `rounds`, and the minimum time of each is kept, since a machine's speed drifts. */
async function compareTimes(timing: Timing, unit: string, rounds: number, cases: readonly Case[]): Promise<void> {
  const browser = await launchChromium();
  const page = await browser.newPage();
  await page.addScriptTag({ content: await project.bundleFullPackage(), type: "module" });
  await page.waitForFunction("self.stants");
  const printRow = printTable(
    "Model",
    `Node ${process.versions.node}, ${unit}`,
    `Chromium ${browser.version()}, ${unit}`,
    "Ratio",
  );
  const ratios: number[] = [];
  for (const item of cases) {
    let [inNode, inPage] = [Infinity, Infinity];
    for (let round = 0; round < rounds; round++) {
      const time = await timing(builtPackage, item).catch((error: Error) =>
        console.error(`${item.name}: ${error.message}`),
      );
      if (!time) break;
      inNode = Math.min(inNode, time);
      inPage = Math.min(inPage, await page.evaluate<number>(`(${timing})(stants, ${JSON.stringify(item)})`));
    }
    if (inNode === Infinity) continue;
    ratios.push(inPage / inNode);
    printRow(item.name, inNode, inPage, (inPage / inNode).toFixed(2));
  }
  await browser.close();
  const mean = computeGeometricMean(ratios);
  console.log(
    `\nChromium's time over Node's: geometric mean ${mean.toFixed(2)}, worst ${Math.max(...ratios).toFixed(2)}`,
  );
}

const SECTIONS: Record<string, () => Promise<void>> = {
  sizes: compareSizes,
  gradients: () =>
    compareTimes(
      measureGradientNanoseconds,
      "ns",
      3,
      selectCases(() => [...EXAMPLES, ...createOwnCases()]),
    ),
  runs: () =>
    compareTimes(
      measureRunSeconds,
      "s",
      1,
      selectCases(() => EXAMPLES),
    ),
};
for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
  if (!Object.hasOwn(SECTIONS, name)) throw new Error(`The sections are ${Object.keys(SECTIONS).join(", ")}.`);
  console.log(`\n## ${name}\n`);
  await SECTIONS[name]();
}
