// The CSV of each algorithm's result, as CmdStan lays it out.
import { VARIATIONAL_OPTIONS } from "../../inference/advi/options.js";
import type { VariationalFit } from "../../inference/advi/variational.js";
import type { Approximation } from "../../inference/common/approximation.js";
import type { TabledFit } from "../../inference/common/draw-table.js";
import { LAPLACE_OPTIONS, type LaplaceSettings } from "../../inference/laplace/options.js";
import type { LogProbRow } from "../../inference/log-prob/log-prob.js";
import { LBFGS_OPTIONS } from "../../inference/optimize/lbfgs-options.js";
import type { Termination } from "../../inference/optimize/maximize.js";
import type { Optimum } from "../../inference/optimize/optimize.js";
import { OPTIMIZE_OPTIONS } from "../../inference/optimize/options.js";
import { PATHFINDER_OPTIONS, type PathfinderSettings } from "../../inference/pathfinder/options.js";
import { getMethodArguments } from "../../io/csv-format.js";
import type { ResultCsv } from "../../io/run/result-csv.js";
import type { Model } from "../../runtime/model.js";
import { getUnconstrainedNames } from "../../runtime/unconstrained-names.js";
import { setCmdStanGroup } from "../../support/options.js";

/** CmdStan's codes in `converged__`, which is 0 before the last iteration. */
const TERMINATION_CODES: Record<Termination, number> = {
  tolParam: 10,
  tolObj: 20,
  tolRelObj: 21,
  tolGrad: 30,
  tolRelGrad: 31,
  iter: 40,
  lineSearch: -1,
};

/** OPTIMIZE_OPTIONS, with the CmdStan arguments of `algorithm`: BFGS has no history, and Newton's method has none. */
export function getOptimizeTable(algorithm: string): typeof OPTIMIZE_OPTIONS {
  const { historySize, ...bfgsOptions } = LBFGS_OPTIONS;
  return {
    ...OPTIMIZE_OPTIONS,
    ...setCmdStanGroup(bfgsOptions, algorithm === "newton" ? undefined : `algorithm=${algorithm}`),
    ...setCmdStanGroup({ historySize }, algorithm === "lbfgs" ? "algorithm=lbfgs" : undefined),
  };
}

export function createOptimumCsv({ settings, columns, lp, termination, row, iterates }: Optimum): ResultCsv {
  // A header has the algorithm once, as the group of its arguments if there are any.
  const table = getOptimizeTable(settings.algorithm);
  const algorithm = settings.algorithm === "newton" ? settings.algorithm : undefined;
  return {
    method: "optimize",
    methodArguments: getMethodArguments(table, { ...settings, algorithm }),
    seed: settings.seed,
    columns: ["lp__", "converged__", ...columns],
    forEachRow(visit) {
      for (const iterate of iterates.slice(0, -1)) visit(Float64Array.from([iterate.lp, 0, ...iterate.row]));
      visit(Float64Array.from([lp, TERMINATION_CODES[termination], ...row]));
    },
  };
}

export const createLogProbCsv = (model: Model, rows: readonly LogProbRow[], jacobian: boolean): ResultCsv => ({
  method: "log_prob",
  methodArguments: { jacobian },
  seed: model.seed,
  columns: ["lp__", ...getUnconstrainedNames(model).map((name) => `g_${name}`)],
  forEachRow(visit) {
    const row = new Float64Array(1 + model.dimension);
    for (const { lp, gradient } of rows) {
      row[0] = lp;
      row.set(gradient, 1);
      visit(row);
    }
  },
});

const getDrawRows = (fit: TabledFit): Pick<ResultCsv, "seed" | "columns" | "forEachRow"> => ({
  seed: fit.seed,
  columns: fit.columns,
  forEachRow: (visit) => fit.forEachRow(visit),
});

export const createLaplaceCsv = (fit: Approximation<string, LaplaceSettings>, modePath = ""): ResultCsv => ({
  ...getDrawRows(fit),
  method: "laplace",
  // A line break in the path would end the comment.
  methodArguments: getMethodArguments(LAPLACE_OPTIONS, {
    ...fit.settings,
    mode: modePath.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, "?"),
  }),
});

export const createPathfinderCsv = (fit: Approximation<string, PathfinderSettings>): ResultCsv => ({
  ...getDrawRows(fit),
  method: "pathfinder",
  methodArguments: getMethodArguments(PATHFINDER_OPTIONS, fit.settings),
});

/** The first row is the approximation's mean. */
export function createVariationalCsv(fit: VariationalFit): ResultCsv {
  const { settings } = fit;
  return {
    ...getDrawRows(fit),
    method: "variational",
    methodArguments: getMethodArguments(VARIATIONAL_OPTIONS, settings),
    // cmdstanpy requires these comments, which CmdStan omits without adaptation.
    notes: [`Stepsize adaptation ${settings.adaptEngaged ? "complete" : "disabled"}.`, `eta = ${fit.eta}`],
    forEachRow(visit) {
      visit(fit.meanRow);
      fit.forEachRow(visit);
    },
  };
}

export const createElboCsv = ({ settings, elboTrace }: VariationalFit): ResultCsv => ({
  method: "variational",
  methodArguments: getMethodArguments(VARIATIONAL_OPTIONS, settings),
  seed: settings.seed,
  columns: ["iter", "time_in_seconds", "ELBO"],
  forEachRow(visit) {
    for (const { iteration, seconds, elbo } of elboTrace) visit(Float64Array.of(iteration, seconds, elbo));
  },
});

/** One CSV for each chain, with only the generated quantities. */
export function createGeneratedCsvs({ variables }: Model, fit: TabledFit): ResultCsv[] {
  const { firstColumn } = variables.find(({ block }) => block === "generated quantities")!;
  return Array.from({ length: fit.chains }, (_, chain) => ({
    method: "generate_quantities",
    methodArguments: { num_chains: 1 },
    seed: fit.seed,
    id: chain + 1,
    columns: fit.columns.slice(firstColumn),
    forEachRow: (visit) => fit.forEachRow((row) => visit(row.subarray(firstColumn)), chain),
  }));
}
