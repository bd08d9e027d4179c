// Effective draws for each gradient and each second, with both samplers at their defaults.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type * as Stants from "../src/entry/index.js";
import type { Case } from "./gradients.js";
import {
  buildCmdStan,
  computeGeometricMean,
  getProjectPath,
  getScratchPath,
  measureProcess,
  captureOutput,
  formatOverall,
  printTable,
  formatRatio,
} from "./support.js";

/** Models of posteriordb. */
export const SAMPLED_MODELS = [
  "GLMM_data-GLMM1_model",
  "Mh_data-Mh_model",
  "arK-arK",
  "arma-arma11",
  "bball_drive_event_0-hmm_drive_0",
  "dogs-dogs",
  "earnings-earn_height",
  "earnings-logearn_interaction",
  "eight_schools-eight_schools_noncentered",
  "garch-garch11",
  "gp_pois_regr-gp_pois_regr",
  "gp_pois_regr-gp_regr",
  "hmm_example-hmm_example",
  "hudson_lynx_hare-lotka_volterra",
  "irt_2pl-irt_2pl",
  "kidiq-kidscore_interaction",
  "kidiq_with_mom_work-kidscore_mom_work",
  "kilpisjarvi_mod-kilpisjarvi",
  "low_dim_gauss_mix-low_dim_gauss_mix",
  "lsat_data-lsat_model",
  "mesquite-logmesquite_logvas",
  "nes1972-nes",
  "rats_data-rats_model",
  "sblrc-blr",
  "seeds_data-seeds_model",
  "surgical_data-surgical_model",
  "wells_data-wells_dae_inter_model",
];
const SEEDS = [1, 2, 3];

interface Run {
  readonly seconds: number;
  readonly gradients: number;
  /** The parameters and transformed parameters, and their summary. */
  readonly variables: readonly string[];
  readonly rows: readonly Stants.SummaryRow[];
  readonly divergent: readonly Iterable<number>[];
}

const sumValues = (values: Iterable<number>): number => [...values].reduce((sum, value) => sum + value, 0);

async function runCmdstan({ model, data }: Case, seed: number, variables: readonly string[]): Promise<Run> {
  const { readFit }: typeof Stants = await import(getProjectPath("dist/index.js"));
  const executable = join(buildCmdStan(model), "cmdstan");
  const timeRun = (savesWarmup: boolean): number =>
    measureProcess(
      `${executable} sample num_chains=4 save_warmup=${savesWarmup} data file=${data} random seed=${seed} output file=draws.csv refresh=0`,
    ).seconds;
  // It is timed as users run it. The same seed again, with warmup saved, counts its gradients.
  const seconds = timeRun(false);
  timeRun(true);
  const paths = [1, 2, 3, 4].map((chain) => getScratchPath(`draws_${chain}.csv`));
  const lines = paths.flatMap((path) => readFileSync(path, "utf8").match(/^[-\d].*/gm)!);
  const gradients = sumValues(lines.map((line) => Number(line.split(",", 5)[4])));
  const fit = await readFit(paths);
  return { seconds, gradients, variables, rows: fit.summary({ variables }).rows, divergent: fit.draws("divergent__") };
}

function scoreRun({ seconds, gradients, rows, divergent }: Run) {
  const varying = rows.filter(({ constant }) => !constant);
  const ess = Math.min(...varying.map(({ essBulk }) => essBulk));
  const divergences = sumValues(divergent.map(sumValues));
  const healthy = Number(varying.every(({ rhat }) => rhat <= 1.01) && ess >= 400 && divergences <= 4);
  return { perGradient: ess / gradients, perSecond: ess / seconds, divergences, healthy };
}

export async function compareDraws(cases: readonly Case[]): Promise<void> {
  const printRow = printTable("Model", "ESS per gradient", "ESS per second", "Healthy runs", "Divergences");
  const [perGradient, perSecond]: number[][] = [[], []];
  for (const item of cases) {
    const pairs: ReturnType<typeof scoreRun>[][] = [];
    for (const seed of SEEDS) {
      const args = [getProjectPath("bench/time-sampler.js"), item.model, item.data, String(seed)];
      const ours: Run = JSON.parse(captureOutput(process.execPath, args).split("\n").at(-1)!);
      pairs.push([ours, await runCmdstan(item, seed, ours.variables)].map(scoreRun));
    }
    const computeRatio = (key: "perGradient" | "perSecond"): number =>
      computeGeometricMean(pairs.map(([ours, theirs]) => ours[key] / theirs[key]));
    const formatCounts = (key: "healthy" | "divergences"): string =>
      [0, 1].map((side) => sumValues(pairs.map((pair) => pair[side][key]))).join(" against ");
    perGradient.push(computeRatio("perGradient"));
    perSecond.push(computeRatio("perSecond"));
    printRow(
      item.name,
      formatRatio(computeRatio("perGradient")),
      formatRatio(computeRatio("perSecond")),
      formatCounts("healthy"),
      formatCounts("divergences"),
    );
  }
  console.log(`\nPer gradient: ${formatOverall(perGradient)}. Per second: ${formatOverall(perSecond)}.`);
}
