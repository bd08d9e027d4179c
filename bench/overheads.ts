// Everything around the gradient: the sampler's own loop, generated quantities, and files.
import { join } from "node:path";
import { createMatrix, createList, drawNormal } from "./model-data.js";
import {
  buildCmdStan,
  measureProcess,
  captureOutput,
  getProjectPath,
  STANTS,
  printTable,
  formatRatio,
  measureMedian,
  writeScratchFile,
} from "./support.js";

const NORMAL = `data { int D; } parameters { vector[D] x; } model { x ~ std_normal(); }`;
const GENERATED = `data { int N; } parameters { real mu; } model { mu ~ std_normal(); }
generated quantities {
  real total = 0;
  for (n in 1 : N) total += normal_lpdf(normal_rng(mu, 1) | 0, 2) + poisson_log_rng(mu) + gamma_rng(2, 1);
}`;
const POINTWISE = `data { int N; } parameters { real mu; } model { mu ~ std_normal(); }
generated quantities {
  real total = 0;
  {
    vector[N] log_lik, y_rep;
    for (n in 1 : N) {
      log_lik[n] = student_t_lpdf(n | 4, mu * n, exp(mu));
      y_rep[n] = normal_rng(mu * n, exp(mu));
    }
    total = sum(log_lik) + max(y_rep);
  }
}`;
const READER = `data { int N; vector[N] y; array[N] int g; matrix[N, 4] X; } parameters { real mu; } model { mu ~ normal(y[1], 1); }`;

/** With a tiny step, every iteration takes all 63 steps of a tree of depth 6. */
function measureLeapfrogCosts(dimension: number, iterations: number): [theirs: number, ours: number] {
  const [model, data] = [writeScratchFile("normal.stan", NORMAL), writeScratchFile("normal.json", { D: dimension })];
  const [buildDirectory, q] = [
    buildCmdStan(model),
    writeScratchFile("q.txt", createList(dimension, () => 0.5).join(" ")),
  ];
  const measurePerStep = (count: number, command: (iterations: number) => string): number =>
    (1e9 * (measureMedian(() => command(2 * count)).seconds - measureMedian(() => command(count)).seconds)) /
    (63 * count);
  const theirs = measurePerStep(
    iterations,
    (n) =>
      `${buildDirectory}/cmdstan sample num_warmup=0 num_samples=${n} thin=${n / 4} adapt engaged=0 algorithm=hmc engine=nuts max_depth=6 stepsize=0.001 data file=${data} output refresh=0`,
  );
  // More iterations, to stand out from the start-up's noise. A run stops at its last draw, so five span four gaps.
  const ours = measurePerStep(
    5 * iterations,
    (n) =>
      `${STANTS} sample ${model} -d ${data} --chains 1 --warmup 0 --draws 5 --thin ${n / 4} --adaptation none --max-treedepth 6 --step-size 0.001 -v lp__`,
  );
  const gradient = JSON.parse(
    captureOutput(process.execPath, [getProjectPath("bench/time-gradient.js"), model, data, q]),
  ).nanoseconds;
  return [theirs - Number(captureOutput(join(buildDirectory, "probe"), ["time", data, q])), ours - gradient];
}

export function compareOverheads(): void {
  const printRow = printTable("Work", "CmdStan", "stants", "Ratio");
  const compare = (name: string, theirs: number, ours: number): void =>
    printRow(name, theirs, ours, formatRatio(theirs / ours));
  compare("Sampler per leapfrog step, 10 dimensions, ns", ...measureLeapfrogCosts(10, 40_000));
  compare("Sampler per leapfrog step, 5,000 dimensions, ns", ...measureLeapfrogCosts(5000, 200));

  /** Subtracts the time of the same commands on minimal data, which is start-up and, for stants, compilation. */
  const compareWork = (
    name: string,
    source: string,
    sets: [full: object, minimal: object],
    theirs: string,
    ours: string,
  ): void => {
    const model = writeScratchFile("work.stan", source);
    const [full, minimal] = sets.map((values) => {
      const data = writeScratchFile("work.json", values);
      const commands = [
        `${buildCmdStan(model)}/cmdstan ${theirs} data file=${data} output refresh=0`,
        `${STANTS} ${ours} ${model} -d ${data}`,
      ];
      return commands.map((command) => measureMedian(() => command).seconds);
    });
    compare(name, full[0] - minimal[0], full[1] - minimal[1]);
  };
  const formatFixedParamArguments = (draws: number): [string, string] => [
    `sample num_samples=${draws} num_warmup=0 adapt engaged=0 algorithm=fixed_param`,
    `sample --chains 1 --draws ${draws} --fixed-param -v lp__`,
  ];
  compareWork(
    "Generated quantities: 10 million each of `log_lik` and `y_rep`, s",
    POINTWISE,
    [{ N: 10_000 }, { N: 20 }],
    ...formatFixedParamArguments(1000),
  );
  compareWork(
    "Generated quantities: 30 million random numbers alone, s",
    GENERATED,
    [{ N: 10_000 }, { N: 20 }],
    ...formatFixedParamArguments(1000),
  );
  compareWork("Writing 10 million numbers, s", NORMAL, [{ D: 2500 }, { D: 20 }], ...formatFixedParamArguments(4000));
  const createRows = (N: number): object => ({
    N,
    y: createList(N, drawNormal),
    g: createList(N, (k) => k % 1000),
    X: createMatrix(N, 4, drawNormal),
  });
  compareWork(
    "Reading 6 million numbers of data, s",
    READER,
    [createRows(1e6), createRows(20)],
    "optimize",
    "optimize",
  );

  for (const columns of [100, 2000]) {
    const [model, data] = [writeScratchFile("normal.stan", NORMAL), writeScratchFile("normal.json", { D: columns })];
    const buildDirectory = buildCmdStan(model);
    measureProcess(
      `${buildDirectory}/cmdstan sample num_chains=4 num_warmup=150 data file=${data} output file=wide.csv refresh=0`,
    );
    const [theirs, ours] = [`${buildDirectory}/stansummary`, `${STANTS} summary`].map((command) =>
      measureMedian(() => `${command} wide_?.csv`),
    );
    compare(`Summary of 4,000 draws of ${columns.toLocaleString("en")} columns, s`, theirs.seconds, ours.seconds);
  }
}
