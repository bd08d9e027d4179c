// Compares the algorithms other than sampling with CmdStan's: their CPU time, and their results.
//
//   npm run bundle && npx tsx bench/algorithms.ts BUILDER DIRECTORY [--models a,b] [--algorithms a,b] [--seeds 3]
//
// BUILDER is a command that takes a Stan file, and prints the directory of its `cmdstan` executable. DIRECTORY has a
// subdirectory for each model, with model.stan, data.json and optionally posterior.json: the means and sds of reference
// draws.
//
// Each side reads the data, runs with CmdStan's defaults and writes a CSV, and neither side's compiling is timed.
// CmdStan's time is that of its process. Ours is that of all threads of this process, and includes binding the data.
// Each figure is the median over seeds, of the quicker of two runs. Our very first run of a model is also shown, since
// it pays for the engine's compiling of the model's code and for some of the algorithm's.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import type * as Stants from "../src/entry/index.js";
import { DrawsCsv } from "../src/io/run/draws-csv.js";
import * as csv from "../src/io/run/result-csv.js";
import * as resultCsvs from "../src/cli/algorithms/result-csvs.js";
import { countParameterColumns } from "../src/runtime/parameter-row.js";
import { computeGeometricMean } from "./support.js";

// The bundle, since tsx adds work to every closure that the sources make.
const stants: typeof Stants = await import(new URL("../dist/index.js", import.meta.url).href);

const WARM_UP_MODEL = "eight_schools-eight_schools_noncentered";
const MODELS = [
  "arK-arK",
  "bball_drive_event_0-hmm_drive_0",
  "dogs-dogs_hierarchical",
  "earnings-logearn_interaction",
  "garch-garch11",
  "GLM_Binomial_data-GLM_Binomial_model",
  "GLM_Poisson_Data-GLM_Poisson_model",
  "gp_pois_regr-gp_regr",
  "hmm_example-hmm_example",
  "kidiq-kidscore_interaction",
  "M0_data-M0_model",
  "mesquite-logmesquite_logvas",
  "nes1972-nes",
  "rats_data-rats_model",
  "Rate_4_data-Rate_4_model",
  "Rate_5_data-Rate_5_model",
  "surgical_data-surgical_model",
];

type Moments = Record<string, { mean: number; sd: number }>;

/** One model, with the files that CmdStan has made for both sides to start from. */
interface Case {
  readonly model: Stants.Model;
  readonly reference: Moments;
  readonly mode: string;
  readonly draws: string;
}

interface Algorithm {
  /** What the result's column shows. */
  readonly measure: string;
  cmdstan(inputs: Case): string;
  /** Returns what to write, or the gradient. */
  ours(model: Stants.Model, seed: number, inputs: Case): Promise<csv.ResultCsv[] | number[]>;
  /** From each seed's output, where a run that failed has none. */
  compare(ours: (string | number[])[], theirs: string[], inputs: Case): string;
}

const computeMedian = (values: number[]): number => {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};
const computeRms = (values: number[]): number => Math.hypot(...values) / Math.sqrt(values.length);
const formatShort = (value: number): string =>
  Number.isNaN(value)
    ? "failed"
    : value >= 1000 || value < 0.005
      ? value.toExponential(0)
      : String(Number(value.toPrecision(2)));
const readLines = (path: string): string[] => readFileSync(path, "utf8").trim().split("\n");

function readMoments(path: string): Moments {
  const file = new DrawsCsv(path);
  const width = file.columns.length;
  const { table, drawCount } = file.read(Int32Array.from(file.columns.keys()));
  const entries = file.columns.map((name, k) => {
    const values = Array.from({ length: drawCount }, (_, draw) => table[draw * width + k]);
    const mean = values.reduce((sum, value) => sum + value, 0) / drawCount;
    return [name, { mean, sd: computeRms(values.map((value) => value - mean)) }];
  });
  return Object.fromEntries(entries);
}

const defineApproximation = (cmdstan: Algorithm["cmdstan"], ours: Algorithm["ours"]): Algorithm => ({
  measure: "error of means, ours : CmdStan's; of sds",
  cmdstan,
  ours,
  compare(ours, theirs, { model, reference }) {
    const names = model.columns.slice(0, countParameterColumns(model)).filter((name) => reference[name]?.sd > 0);
    const bothRuns = [ours as string[], theirs].map((paths) => paths.map(readMoments));
    const formatErrors = (error: (actual: Moments[string], expected: Moments[string]) => number): string =>
      bothRuns
        .map((runs) =>
          formatShort(
            computeMedian(runs.map((actual) => computeRms(names.map((name) => error(actual[name], reference[name]))))),
          ),
        )
        .join(" : ");
    return `${formatErrors((actual, expected) => (actual.mean - expected.mean) / expected.sd)}; ${formatErrors((actual, expected) => Math.log(actual.sd / expected.sd))}`;
  },
});

const defineAdvi = (algorithm: "meanfield" | "fullrank"): Algorithm =>
  defineApproximation(
    () => `variational algorithm=${algorithm}`,
    async (model, seed) => [resultCsvs.createVariationalCsv(await stants.variational(model, { seed, algorithm }))],
  );

const ALGORITHMS: Record<string, Algorithm> = {
  optimize: {
    measure: "our lp__ minus CmdStan's",
    cmdstan: () => "optimize output sig_figs=12",
    ours: async (model, seed) => [resultCsvs.createOptimumCsv(await stants.optimize(model, { seed }))],
    compare(ours, theirs) {
      const readLp = (path: string): number => parseFloat(readLines(path).findLast((line) => line[0] !== "#")!);
      const difference = computeMedian((ours as string[]).map(readLp)) - computeMedian(theirs.map(readLp));
      return `${difference < 0 ? "-" : ""}${formatShort(Math.abs(difference))}`;
    },
  },
  laplace: defineApproximation(
    ({ mode }) => `laplace mode=${mode}`,
    async (model, seed, { mode }) => [
      resultCsvs.createLaplaceCsv(await stants.laplace(model, { seed, mode: csv.readOptimum(mode, model).row })),
    ],
  ),
  pathfinder: defineApproximation(
    () => "pathfinder",
    async (model, seed) => [resultCsvs.createPathfinderCsv(await stants.pathfinder(model, { seed }))],
  ),
  meanfield: defineAdvi("meanfield"),
  fullrank: defineAdvi("fullrank"),
  generate: {
    measure: "largest difference of means, in standard errors",
    cmdstan: ({ draws }) => `generate_quantities fitted_params=${draws}`,
    ours: async (model, seed, { draws }) =>
      resultCsvs.createGeneratedCsvs(model, await stants.generate(model, await stants.readFit(draws), { seed })),
    compare(ours, theirs) {
      const [a, b] = [readMoments(ours[0] as string), readMoments(theirs[0])];
      // CmdStan writes eight digits, which bounds how well constant columns can agree.
      const computeStandardError = (name: string): number =>
        Math.hypot(a[name].sd, b[name].sd) / Math.sqrt(1000) + 1e-7 * Math.abs(b[name].mean) + 1e-300;
      return formatShort(
        Math.max(
          ...Object.keys(b).map((name) =>
            a[name].mean === b[name].mean ? 0 : Math.abs(a[name].mean - b[name].mean) / computeStandardError(name),
          ),
        ),
      );
    },
  },
  diagnose: {
    measure: "largest relative difference from CmdStan's six digits of the gradient at 0",
    cmdstan: () => "diagnose init=0",
    ours: async (model) => (await stants.checkGradient(model, { initRadius: 0 })).rows.map(({ gradient }) => gradient),
    compare(ours, theirs) {
      const printed = readLines(theirs[0])
        .flatMap((line) => /^#\s+\d+\s+\S+\s+(\S+)/.exec(line)?.[1] ?? [])
        .map(Number);
      return formatShort(
        Math.max(
          ...printed.map((partial, k) => Math.abs(partial - (ours[0] as number[])[k]) / Math.max(1, Math.abs(partial))),
        ),
      );
    },
  },
};

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { models: { type: "string" }, algorithms: { type: "string" }, seeds: { type: "string", default: "3" } },
});
if (positionals.length !== 2)
  throw new Error("Usage: algorithms.ts BUILDER DIRECTORY [--models a,b] [--algorithms a,b] [--seeds N]");
const [builder, modelsDirectory] = positionals;
const seeds = Array.from({ length: Number(values.seeds) }, (_, k) => k + 1);
const algorithms = values.algorithms?.split(",") ?? Object.keys(ALGORITHMS);
const scratchDirectory = mkdtempSync(join(tmpdir(), "stants-algorithms-"));
let fileCount = 0;
const createCsvPath = (): string => join(scratchDirectory, `${++fileCount}.csv`);

interface Run<Output> {
  readonly seconds: number;
  readonly output: Output | undefined;
}

/** The shell's `time` gives the CPU time of a child, which Node does not. */
function runCmdstan(executable: string, data: string, method: string, seed: number): Run<string> {
  const path = createCsvPath();
  const output = [...(method.includes("output") ? [] : ["output"]), `file=${path}`];
  const args = [...method.split(" "), ...output, "data", `file=${data}`, "random", `seed=${seed}`];
  const { stderr, status } = spawnSync(
    "bash",
    ["-c", 'TIMEFORMAT="%3U %3S"; time "$@" >/dev/null 2>&1', "-", executable, ...args],
    { encoding: "utf8", cwd: scratchDirectory },
  );
  const [user, system] = stderr.split(" ").map(Number);
  const isDone = status === 0 || (method.startsWith("diagnose") && existsSync(path));
  return { seconds: user + system, output: isDone ? path : undefined };
}

async function runEachSeed<Output>(run: (seed: number) => Run<Output> | Promise<Run<Output>>): Promise<Run<Output>[]> {
  const best: Run<Output>[] = [];
  for (const seed of [...seeds, ...seeds]) {
    const next = await run(seed);
    if (!(best[seed - 1]?.seconds < next.seconds)) best[seed - 1] = next;
  }
  return best;
}

/** Waits for V8's background threads to finish earlier work, whose CPU time would be counted in the next run. */
async function waitUntilIdle(): Promise<void> {
  for (let cpuMicroseconds = Infinity; cpuMicroseconds > 500;) {
    const start = process.cpuUsage();
    await setTimeout(3);
    const { user, system } = process.cpuUsage(start);
    cpuMicroseconds = user + system;
  }
}

async function runOurs(work: () => ReturnType<Algorithm["ours"]>): Promise<Run<string | number[]>> {
  await waitUntilIdle();
  const start = process.cpuUsage();
  let output: string | number[] | undefined;
  try {
    const result = await work();
    output =
      typeof result[0] === "number"
        ? (result as number[])
        : csv.writeResult("model.stan", result as csv.ResultCsv[], createCsvPath())[0];
  } catch (error) {
    if (!(error instanceof stants.StantsError)) throw error;
  }
  const { user, system } = process.cpuUsage(start);
  return { seconds: (user + system) / 1e6, output };
}

/** A model without reference draws gets them from our sampler. */
async function loadReference(directory: string, model: Stants.Model): Promise<Moments> {
  const path = join(directory, "posterior.json");
  if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
  const variables = model.columns.slice(0, countParameterColumns(model));
  const { rows } = (await stants.sample(model, { seed: 1, threads: 1, chains: 2 })).summary({ variables });
  return Object.fromEntries(variables.map((name, k) => [name, rows[k]]));
}

/** Each model's milliseconds. */
const timings = new Map<string, { ours: number; theirs: number }[]>(algorithms.map((name) => [name, []]));
const rows = new Map<string, string[]>(algorithms.map((name) => [name, []]));

async function measureModel(name: string, isRecorded: boolean): Promise<void> {
  const directory = resolve(modelsDirectory, name);
  const [source, data] = [join(directory, "model.stan"), join(directory, "data.json")];
  const executable = join(execFileSync(builder, [source], { encoding: "utf8" }).trim(), "cmdstan");
  const program = await stants.compileFile(source);
  const bind = async (): Promise<Stants.Model> => program.bind(await stants.readData(data), { print() {} });
  const model = await bind();
  const createInput = (method: string): string => runCmdstan(executable, data, method, 1).output ?? "";
  const inputs: Case = {
    model,
    mode: createInput("optimize jacobian=1"),
    draws: createInput("pathfinder"),
    reference: {},
  };
  const results = [];
  for (const key of algorithms) {
    if (key === "laplace" && !inputs.mode) continue;
    if (key === "generate" && model.variables.at(-1)?.block !== "generated quantities") continue;
    const algorithm = ALGORITHMS[key];
    const runSeed = (seed: number) => runOurs(async () => algorithm.ours(await bind(), seed, inputs));
    const first = await runSeed(seeds[0]);
    const ours = await runEachSeed(runSeed);
    const theirs = await runEachSeed((seed) => runCmdstan(executable, data, algorithm.cmdstan(inputs), seed));
    results.push({ key, first, ours, theirs });
  }
  if (!isRecorded) return;
  // Last, so that the sampler warms nothing up.
  Object.assign(inputs.reference, await loadReference(directory, model));
  for (const { key, first, ours, theirs } of results) {
    const bothRuns = [ours, theirs].map((runs) => runs.filter(({ output }) => output));
    const [ourTime, theirTime] = bothRuns.map((runs) => 1000 * computeMedian(runs.map(({ seconds }) => seconds)));
    const [ourOutputs, theirOutputs] = [
      ours.flatMap(({ output }) => (output ? [output] : [])),
      theirs.flatMap(({ output }) => output ?? []),
    ];
    const isComparable = bothRuns.every((runs) => runs.length > 0);
    if (isComparable) timings.get(key)!.push({ ours: ourTime, theirs: theirTime });
    const failures = bothRuns.map((runs) => seeds.length - runs.length);
    const cells = [
      name,
      model.dimension,
      ...[1000 * first.seconds, ourTime, theirTime, theirTime / ourTime].map((figure) =>
        Number.isNaN(figure) ? "" : figure.toFixed(1),
      ),
      isComparable ? ALGORITHMS[key].compare(ourOutputs, theirOutputs, inputs) : "",
      failures.some(Boolean) ? failures.join(" : ") : "",
    ];
    rows.get(key)!.push(`| ${cells.join(" | ")} |`);
  }
}

try {
  await measureModel(WARM_UP_MODEL, false);
  for (const name of values.models?.split(",") ?? MODELS) await measureModel(name, true);
} finally {
  rmSync(scratchDirectory, { recursive: true });
}

for (const [key, lines] of rows) {
  console.log(
    `### ${key}\n\n| model | parameters | our first run, ms | ours, ms | CmdStan, ms | ratio | ${ALGORITHMS[key].measure} | failed runs |`,
  );
  console.log(`|---|--:|--:|--:|--:|--:|---|---|\n${lines.join("\n")}\n`);
}
console.log("### CmdStan's CPU time over ours\n");
console.log("| algorithm | models | geometric mean | lowest | slower | by at most, ms |\n|---|--:|--:|--:|--:|--:|");
for (const [key, times] of timings) {
  const ratios = times.map(({ ours, theirs }) => theirs / ours);
  const mean = computeGeometricMean(ratios);
  const losses = times.map(({ ours, theirs }) => ours - theirs).filter((loss) => loss > 0);
  const worst = losses.length > 0 ? Math.max(...losses).toFixed(1) : "";
  console.log(
    `| ${key} | ${times.length} | ${mean.toFixed(1)} | ${Math.min(...ratios).toFixed(1)} | ${losses.length} | ${worst} |`,
  );
}
