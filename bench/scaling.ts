// Time and memory as the data grow, and one chain on several cores.
import { createBernoulliGenerator, createMatrix, createList, drawNormal, createIndexGenerator } from "./model-data.js";
import {
  buildCmdStan,
  measureProcess,
  formatRounded,
  STANTS,
  printTable,
  formatRatio,
  writeScratchFile,
} from "./support.js";

const DECLARATIONS = `data { int N; int J; matrix[N, 3] X; array[N] int g; array[N] int y; }`;
const MULTILEVEL = `${DECLARATIONS}
parameters { vector[3] b; real<lower=0> s; vector[J] z; }
model { z ~ std_normal(); s ~ exponential(1); y ~ bernoulli_logit(X * b + s * z[g]); }`;

const writeData = (N: number, J: number): string =>
  writeScratchFile("rows.json", {
    N,
    J,
    X: createMatrix(N, 3, drawNormal),
    g: createList(N, createIndexGenerator(J)),
    y: createList(N, createBernoulliGenerator(0.5)),
  });

/** 100 draws of 15 steps each, so that both sides take the same 1,500 gradients. */
export function compareScaling(): void {
  const printRow = printTable("Rows", "Parameters", "CmdStan, s", "stants, s", "CmdStan, MB", "stants, MB");
  const model = writeScratchFile("multilevel.stan", MULTILEVEL);
  for (const N of [10_000, 100_000, 1_000_000]) {
    const data = writeData(N, N / 10);
    const theirs = measureProcess(
      `${buildCmdStan(model)}/cmdstan sample num_warmup=0 num_samples=100 adapt engaged=0 algorithm=hmc engine=nuts max_depth=4 stepsize=0.00001 data file=${data} output refresh=0`,
    );
    const ours = measureProcess(
      `${STANTS} sample ${model} -d ${data} --chains 1 --warmup 0 --draws 100 --adaptation none --max-treedepth 4 --step-size 0.00001 -v b`,
    );
    printRow(N, N / 10, theirs.seconds, ours.seconds, theirs.megabytes, ours.megabytes);
  }
  console.log(`\nNode alone takes ${formatRounded(measureProcess(`${process.execPath} -e 0`).megabytes)} MB.`);
}

const SHARDED_PROGRAMS: Record<string, string> = {
  vectorised: MULTILEVEL,
  loops: `${DECLARATIONS}
parameters { vector[3] b; real<lower=0> s; vector[J] z; }
model {
  vector[N] mu = rep_vector(0, N);
  mu += X * b;
  for (n in 1 : N) mu[n] += s * z[g[n]];
  for (n in 1 : N) target += bernoulli_logit_lpmf(y[n] | mu[n]);
  z ~ std_normal();
  s ~ exponential(1);
}`,
  reduce_sum: `functions {
  real partial(array[] int y, int first, int last, matrix X, vector b) { return bernoulli_logit_lpmf(y | X[first : last] * b); }
}
${DECLARATIONS}
parameters { vector[3] b; }
model { target += reduce_sum(partial, y, 1, X, b); }`,
  map_rect: `functions {
  vector job(vector b, vector own, data array[] real x, data array[] int y) { return [bernoulli_logit_lpmf(y | to_matrix(x, size(y), 3) * b)]'; }
}
${DECLARATIONS}
transformed data {
  int M = N %/% J;
  array[J, 3 * M] real xs;
  array[J, M] int ys;
  array[J] vector[0] none;
  for (j in 1 : J) { xs[j] = to_array_1d(block(X, 1 + M * (j - 1), 1, M, 3)); ys[j] = segment(y, 1 + M * (j - 1), M); }
}
parameters { vector[3] b; }
model { target += sum(map_rect(job, b, none, xs, ys)); }`,
};

export function compareThreads(): void {
  const printRow = printTable("One chain, 100,000 rows", "One thread, s", "Two threads, s", "Speed-up");
  const data = writeData(100_000, 32);
  for (const [name, source] of Object.entries(SHARDED_PROGRAMS)) {
    const command = `${STANTS} sample ${writeScratchFile("sharded.stan", source)} -d ${data} --chains 1 --draws 3000 --seed 1 --json`;
    const [one, two] = [1, 2].map((threads) => measureProcess(`${command} --threads ${threads}`));
    const [first, second] = [one, two].map(({ stdout }) => JSON.stringify(JSON.parse(stdout).rows));
    if (first !== second) throw new Error(`${name}: the draws depend on the threads`);
    printRow(name, one.seconds, two.seconds, formatRatio(one.seconds / two.seconds));
  }
}
