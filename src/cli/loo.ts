import { resolveRunOrigin } from "../io/run/data-origin.js";
import { readManifest } from "../io/run/manifest.js";
import { isDirectory } from "../io/run/reader.js";
import { readFit, rebindModel } from "../platform/node/saved-run.js";
import { compareNamedScores, getScoreWarnings, type Comparison } from "../posterior/comparison.js";
import type { Warning } from "../posterior/diagnostics/warning.js";
import { dataOrigins } from "../posterior/draws/data-origin.js";
import type { Loo, Waic } from "../posterior/statistics/index.js";
import { formatList, formatNumber, formatTable } from "../support/format-text.js";
import type { CommandHandler } from "./commands.js";
import { parseVariables } from "./options.js";
import { printJson, printWarnings } from "./output.js";

interface Score {
  /** Identifies the score in the tables. */
  readonly label: string;
  readonly paths: readonly string[];
  readonly variable: string;
  readonly observations: number;
  readonly waic: Waic;
  readonly loo: Loo;
}

function printTables(scores: readonly Score[], comparison: Comparison | undefined): void {
  const formatValues = (...values: number[]): string[] => values.map((value) => formatNumber(value, 1));
  const formatScoreTable = (heading: string[], getFields: (score: Score) => string[]): string =>
    formatTable([heading, ...scores.map((score) => [score.label, ...getFields(score)])]);
  const tables = [
    formatScoreTable(["WAIC", "waic", "se", "elpd", "se", "p_waic"], ({ waic }) =>
      formatValues(waic.waic, waic.se, waic.elpd, waic.elpdSe, waic.pWaic),
    ),
    formatScoreTable(["PSIS-LOO", "looic", "se", "elpd", "se", "p_loo"], ({ loo }) =>
      formatValues(loo.looic, loo.se, loo.elpd, loo.elpdSe, loo.pLoo),
    ),
    formatScoreTable(["Pareto k", "good", "up to", "bad", "very bad (> 1)"], ({ loo: { paretoK: k } }) =>
      [k.good, k.threshold.toFixed(2), k.bad, k.veryBad].map(String),
    ),
  ];
  if (comparison)
    tables.push(
      comparison.table,
      "Scores can be compared only if they are densities of the same observations, on the same scale.",
    );
  console.log(tables.join("\n\n"));
}

/** CSV files are the chains of one run, and so are directories with the same program and data. */
function groupPathsByRun(paths: readonly string[]): string[][] {
  if (!paths.every(isDirectory)) return [[...paths]];
  const runs = new Map<string, string[]>();
  const visitedRunKeys = new Set<string>();
  for (const path of paths) {
    const { program, data, settings } = readManifest(path);
    const posteriorKey = `${program.digest} ${data.digest}`;
    // A run with identical settings has identical draws, so it is not pooled.
    const runKey = posteriorKey + JSON.stringify(Object.entries(settings).sort(([a], [b]) => a.localeCompare(b)));
    const key = visitedRunKeys.has(runKey) ? path : posteriorKey;
    visitedRunKeys.add(runKey);
    runs.set(key, [...(runs.get(key) ?? []), path]);
  }
  return [...runs.values()];
}

/** The warnings of LOO, and those of WAIC that LOO does not repeat. */
function collectScoreWarnings({ label, waic, loo }: Score): Warning[] {
  return [
    ...getScoreWarnings(label, loo),
    ...[...getScoreWarnings(label, waic)].filter(({ code }) => code === "p-waic"),
  ];
}

export const runCommand: CommandHandler = async (allPaths, options) => {
  const variables = parseVariables(options) ?? ["log_lik"];
  const runs = groupPathsByRun(allPaths);
  const comparesSeeds = runs.length > 1 && new Set(allPaths.map((path) => readManifest(path).settings.seed)).size > 1;
  const scores: Score[] = [];
  const warnings: Warning[] = [];
  for (const paths of runs) {
    const fit = await readFit(paths, { variables });
    const name = paths.length > 1 ? `${paths[0]} +${paths.length - 1}` : paths[0];
    const dataOrigin = comparesSeeds
      ? await resolveRunOrigin(paths[0], readManifest(paths[0]), rebindModel)
      : undefined;
    fit.waic(variables).forEach((waic, k) => {
      const variable = variables[k];
      const label = runs.length === 1 ? variable : variables.length === 1 ? name : `${name} ${variable}`;
      const loo = fit.loo(variable);
      if (dataOrigin) dataOrigins.set(loo, dataOrigin);
      scores.push({ label, paths, variable, observations: waic.pointwise.elpd.length, waic, loo });
    });
    const runWarnings = fit.summary({ variables: fit.columns.includes("lp__") ? ["lp__"] : [] }).warnings;
    const prefix = runs.length > 1 ? `${name}: ` : "";
    warnings.push(...runWarnings.map((warning) => ({ ...warning, message: prefix + warning.message })));
  }
  warnings.push(...scores.flatMap(collectScoreWarnings));

  const observationCounts = scores.map(({ observations }) => observations);
  const isComparable = new Set(observationCounts).size === 1;
  if (!isComparable)
    warnings.push({
      code: "not-comparable",
      message: `The scores are of ${formatList(observationCounts, Infinity)} observations, so they cannot be compared.`,
    });
  const comparison =
    isComparable && scores.length > 1 ? compareNamedScores(scores.map(({ label, loo }) => [label, loo])) : undefined;
  if (options.json) printJson({ scores, comparison: comparison?.rows ?? [], warnings });
  else printTables(scores, comparison);
  printWarnings(warnings);
  return true;
};
