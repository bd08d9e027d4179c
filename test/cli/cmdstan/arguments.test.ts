import { describe, expect, test } from "vitest";
import { listChainPaths } from "../../../src/cli/cmdstan/file-names.js";
import { MethodRun } from "../../../src/cli/cmdstan/method-run.js";
import { parseArguments } from "../../../src/cli/cmdstan/parse.js";
import { readSamplerSettings } from "../../../src/cli/cmdstan/sampler-settings.js";
import { walkArguments } from "../../../src/cli/cmdstan/tree.js";
import { VARIATIONAL_OPTIONS } from "../../../src/inference/advi/options.js";
import { GRADIENT_CHECK_OPTIONS } from "../../../src/inference/gradient-check/options.js";
import { LAPLACE_OPTIONS } from "../../../src/inference/laplace/options.js";
import { SAMPLE_OPTIONS } from "../../../src/inference/mcmc/options.js";
import { OPTIMIZE_OPTIONS } from "../../../src/inference/optimize/options.js";
import { PATHFINDER_OPTIONS } from "../../../src/inference/pathfinder/options.js";

const createRun = (line: string) => new MethodRun("m.stan", (parseArguments(line.split(" ")) as any).values, {});

describe("the sampler's settings", () => {
  test.each([
    ["sample", { chains: 1, chainId: 1, draws: 1000, warmup: "auto", adaptation: "fisher", metric: "auto" }],
    ["method=sample num_samples=10 thin=3", { draws: 4, thin: 3 }],
    ["sample num_samples=10 num_samples=4", { draws: 4 }],
    ["random seed=5 data file=d.json id=0 sample", { seed: 5, chainId: 0 }],
    ["sample adapt delta=0.9 num_warmup=7 init=0.5", { adaptDelta: 0.9, warmup: 7, initRadius: 0.5 }],
    ["sample algorithm=hmc engine=nuts max_depth=50 metric=dense_e", { maxTreedepth: 30, metric: "dense" }],
    ["sample adapt engaged=0", { adaptation: "none" }],
    ["sample adapt gamma=0.1 init_buffer=200", { adaptation: "stan", gamma: 0.1, initBuffer: 200 }],
    ["sample algorithm=fixed_param", { fixedParam: true }],
    ["sample save_warmup=1", { warmup: 1000, adaptation: "fisher" }],
    // As brms calls it by default.
    [
      "method=sample num_samples=1000 num_warmup=1000 save_warmup=0 thin=1 algorithm=hmc engine=nuts adapt engaged=1 save_metric=0",
      { warmup: 1000, adaptation: "fisher", metric: "auto" },
    ],
  ])("%s", async (line, settings) => expect(await readSamplerSettings(createRun(line))).toMatchObject(settings));

  test("a value that CmdStan's range allows, but the option's does not, is reported by its argument's name", () =>
    expect(readSamplerSettings(createRun("sample adapt delta=1"))).rejects.toThrow(
      '1 is not a valid value for "delta"',
    ));
});

test("an argument belongs to the innermost open group", () => {
  const options = createRun("variational iter=5 adapt iter=6 tol_rel_obj=0.5").args.readOptions(VARIATIONAL_OPTIONS);
  expect(options).toEqual({ iter: 5, adaptIter: 6, tolRelObj: 0.5 });
});

test("each id has its own stream, whose seed is a safe integer", () => {
  const seeds = [0, 1, 2].map((id) => createRun(`optimize id=${id} random seed=${2 ** 32 - 1}`).streamSeed);
  expect(seeds).toEqual([2 ** 53 - 1, 2 ** 32 - 1, 2 ** 33 - 1]);
});

test.each(
  Object.entries({
    sample: SAMPLE_OPTIONS,
    optimize: OPTIMIZE_OPTIONS,
    variational: VARIATIONAL_OPTIONS,
    pathfinder: PATHFINDER_OPTIONS,
    laplace: LAPLACE_OPTIONS,
    diagnose: GRADIENT_CHECK_OPTIONS,
  }),
)("the header of %s states the defaults that its options have", (method, table) => {
  const defaults = new Map(
    walkArguments().map(({ groupPath, name, argument }) => [groupPath + name, argument.default]),
  );
  for (const { cmdStan, default: value } of Object.values<any>(table).filter((option) => option.cmdStan)) {
    const path = `method=${method} ${cmdStan}`;
    expect(defaults.has(path), path).toBe(true);
    if (value !== undefined && value !== "auto" && cmdStan !== "num_chains")
      expect(defaults.get(path), path).toBe(value);
  }
});

test.each([
  ["o", {}, ["o.csv"]],
  ["a,b/o.csv", {}, ["a,b/o.csv"]],
  ["a.b/o.txt", { count: 2 }, ["a.b/o_3.txt", "a.b/o_4.txt"]],
  ["a.csv,b", { count: 2 }, ["a.csv", "b.csv"]],
  ["o.csv", { count: 2, tag: "_metric", extension: ".json" }, ["o_metric_3.json", "o_metric_4.json"]],
  ["a.csv,b.csv", { count: 2, tag: "_metric", extension: ".json" }, ["a_metric.json", "b_metric.json"]],
])("%s with %j names %j", (text, naming, paths) => expect(listChainPaths(text, 3, naming)).toEqual(paths));

test.each([
  ["data file=d.json", "A method must be specified!"],
  ["sample optimize", "two methods"],
  ["sample num_sample=5", "Did you mean num_samples?"],
  ["sample constructor=1", "constructor=1 is either mistyped or misplaced."],
  ["sample max_depth=5", '"method=sample algorithm=hmc engine=nuts max_depth=5"'],
  ["sample data file=d.json thin=2", '"method=sample thin=2"'],
  ["sample data=d.json", "data takes no value"],
  ["sample num_warmup=", "num_warmup needs a value"],
  ["sample num_samples=1.5", '1.5 is not a valid value for "num_samples"'],
  ["sample save_warmup=yes", "Valid values: 0, 1, false, true"],
  ["sample algorithm=toString", "Valid values: hmc, fixed_param"],
  ["sample output sig_figs=19", "from -1 to 18"],
  ["sample num_chains=3 output file=a,b", "lists 2 files"],
])("%s is an error", (line, message) => expect(() => createRun(line).listOutputPaths({ count: 3 })).toThrow(message));
