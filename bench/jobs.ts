// Whole jobs, as processes: what a user waits for.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createColdBuildCommand } from "./gradients.js";
import {
  buildCmdStan,
  getProjectPath,
  measureProcess,
  STANTS,
  printTable,
  formatRatio,
  measureMedian,
  writeScratchFile,
} from "./support.js";

/** Four chains, two at a time. */
const formatChainsCommand = (executable: string, data: string, draws: number): string =>
  `seq 4 | xargs -P 2 -I {} ${executable} id={} sample num_samples=${draws} data file=${data} random seed=1 output file=chain-{}.csv > /dev/null`;

export function compareJobs(): void {
  const printRow = printTable("Job", "CmdStan, s", "stants, s", "Ratio", "Of which sampling, s", "stants, MB");
  const compare = (name: string, theirs: number, ours: string, runs: number): void => {
    const { seconds, megabytes, stdout } = measureMedian(() => `${ours} 2>&1`, runs);
    const sampling = /with seed 1, in ([\d.]+) s/.exec(stdout)?.[1] ?? "";
    printRow(name, theirs, seconds, formatRatio(theirs / seconds), sampling, megabytes);
  };

  const [model, data] = ["stan", "data.json"].map((extension) =>
    getProjectPath(`playground/examples/eight-schools.${extension}`),
  );
  buildCmdStan(model);
  const built = measureMedian(
    () =>
      `out=$(${createColdBuildCommand(model)}) && ${formatChainsCommand("$out/cmdstan", data, 1000)} && $out/stansummary chain-?.csv`,
  );
  compare("Eight schools, source to summary", built.seconds, `${STANTS} sample ${model} --data ${data} --seed 1`, 7);

  const getExamplePath = (name: string): string => getProjectPath(`stan-examples/${name}`);
  const timeCmdStanSampling = (model: string, data: string, runs: number): number =>
    measureMedian(() => formatChainsCommand(join(buildCmdStan(model), "cmdstan"), data, 2500), runs).seconds;
  // The published program's three pointwise log likelihoods, without the two that the example adds.
  const text = readFileSync(getExamplePath("loglogistic.stan"), "utf8").replace(
    /.*log_lik_(of_log|with_jacobian).*\n/g,
    "",
  );
  const [loglogistic, observed] = [writeScratchFile("loglogistic.stan", text), getExamplePath("loglogistic.data.json")];
  const verify = `${STANTS} verify ${loglogistic} --data ${observed} --expect ${getExamplePath("loglogistic.published.json")} --seed 1 --threads 2`;
  compare("Log-logistic article", timeCmdStanSampling(loglogistic, observed, 1), verify, 3);
  for (const seed of [1, 2]) {
    const [model, data] = [getExamplePath("marginal.stan"), getExamplePath(`marginal-seed${seed}.data.json`)];
    const sample = `${STANTS} sample ${model} --data ${data} --warmup 1000 --draws 2500 --seed 1 --threads 2`;
    compare(`Marginal article, data set ${seed}`, timeCmdStanSampling(model, data, 7), sample, 7);
  }
}

/** `ready` is each model's time from a new process to its first gradient. */
export function compareBuilds(ready: readonly { name: string; model: string; seconds: number }[]): void {
  const printRow = printTable("Model", "CmdStan's build, s", "stants, s", "Ratio");
  const slowestFirst = ready.toSorted((a, b) => b.seconds - a.seconds);
  for (const { name, model, seconds } of slowestFirst.slice(0, 5)) {
    const theirs = measureProcess(createColdBuildCommand(model)).seconds;
    printRow(name, theirs, seconds, formatRatio(theirs / seconds));
  }
  const minimalBuild = measureProcess(
    createColdBuildCommand(writeScratchFile("minimal.stan", "parameters { real x; } model { target += -x * x; }")),
  );
  console.log(`\nCmdStan builds a one-line model in ${minimalBuild.seconds.toFixed(1)} s.`);
  if (slowestFirst.length > 5)
    console.log(`The other models are ready within ${slowestFirst[5].seconds.toFixed(2)} s.`);
}
