// npm run bench -- [SECTION...] [--models DIRECTORY] [--only REGEX]
// Each section prints a table, and the summary that docs/performance.md quotes. DIRECTORY has a subdirectory for each
// case, with its model.stan and data.json.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { compareClients } from "./clients.js";
import { compareData } from "./data.js";
import { compareDraws, SAMPLED_MODELS } from "./draws.js";
import { compareGradients, compareWithBest, type Case } from "./gradients.js";
import { compareBuilds, compareJobs } from "./jobs.js";
import { generateData, MODEL_NAMES } from "./model-data.js";
import { compareOverheads } from "./overheads.js";
import { compareScaling, compareThreads } from "./scaling.js";
import { getProjectPath, writeScratchFile } from "./support.js";

const TOLERANCE = 1e-7;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { models: { type: "string" }, only: { type: "string" } },
});
const isSelected = (name: string): boolean => new RegExp(values.only ?? "").test(name);

/** A case's reference.json may give a looser tolerance, as for a program that asks its ODE solver for few digits. */
function readDirectoryCases(): Case[] {
  const root = resolve(values.models!);
  return readdirSync(root)
    .sort()
    .filter((name) => isSelected(name) && existsSync(join(root, name, "model.stan")))
    .map((name) => {
      const [model, data, reference] = ["model.stan", "data.json", "reference.json"].map((file) =>
        join(root, name, file),
      );
      const { tolerance = TOLERANCE } = existsSync(reference) ? JSON.parse(readFileSync(reference, "utf8")) : {};
      return { name, model, data, tolerance };
    });
}

const createOwnCases = (): Case[] =>
  MODEL_NAMES.filter(isSelected).flatMap((name) =>
    (["small", "large"] as const).map((size) => ({
      name: `${name}, ${size}`,
      model: getProjectPath(`bench/models/${name}.stan`),
      data: writeScratchFile(`${name}-${size}.json`, generateData(name, size)),
      tolerance: TOLERANCE,
    })),
  );

const DIRECTORY_SECTIONS: Record<string, () => unknown> = {
  gradients() {
    const ready = compareGradients(readDirectoryCases());
    console.log();
    compareBuilds(Array.from(ready, ([item, seconds]) => ({ ...item, seconds })));
  },
  draws: () => compareDraws(readDirectoryCases().filter(({ name }) => values.only || SAMPLED_MODELS.includes(name))),
  best: () => compareWithBest(readDirectoryCases().filter((_, k) => values.only || k % 10 === 0)),
};
const SECTIONS: Record<string, () => unknown> = {
  ...(values.models && DIRECTORY_SECTIONS),
  unseen: () => compareGradients(createOwnCases()),
  jobs: compareJobs,
  clients: compareClients,
  overheads: compareOverheads,
  scaling: compareScaling,
  threads: compareThreads,
};
/** These are for the manual's limits, and run only when they are named. */
const OPTIONAL_SECTIONS: Record<string, () => unknown> = {
  data: compareData,
  modules: async () => (await import("./modules.js")).measureModules(values.models, isSelected),
  growth: async () => (await import("./growth.js")).measureGrowth(),
};

const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name) && !Object.hasOwn(OPTIONAL_SECTIONS, name));
if (unknown) {
  console.error(
    unknown in DIRECTORY_SECTIONS
      ? `${unknown} needs --models DIRECTORY.`
      : `The sections are ${Object.keys({ ...DIRECTORY_SECTIONS, ...SECTIONS, ...OPTIONAL_SECTIONS }).join(", ")}.`,
  );
  process.exit(2);
}
for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
  console.log(`\n## ${name}\n`);
  await (SECTIONS[name] ?? OPTIONAL_SECTIONS[name])();
}
