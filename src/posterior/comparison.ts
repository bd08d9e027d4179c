// Ranks models by predictive accuracy, and warns about unreliable scores.
import { compareModels, type Loo, type ModelComparison, type Waic } from "./statistics/index.js";
import { StantsError } from "../support/errors.js";
import { dataOrigins, requireSameSeed, type NamedOrigin } from "./draws/data-origin.js";
import { formatCount, formatNumber, formatTable, formatList, formatProportion } from "../support/format-text.js";
import type { Warning } from "./diagnostics/warning.js";

export type Score = Loo | Waic;

export interface ComparisonRow extends ModelComparison {
  readonly name: string;
  readonly elpd: number;
}

/** A smaller difference of elpd is negligible, and its standard error is itself unreliable. */
const MIN_ELPD_DIFFERENCE = 4;
const MAX_OUTLIER_COUNT = 10;

export function* getScoreWarnings(name: string, score: Score): Generator<Warning> {
  const observationCount = score.pointwise.elpd.length;
  if (score.failedDraws > 0)
    yield {
      code: "generated-quantities",
      message: `${name}: the generated quantities failed in ${formatCount(score.failedDraws, "draw")}, which the scores leave out.`,
    };
  if (!Number.isFinite(score.elpd))
    yield {
      code: "non-finite",
      message: `${name}: some log likelihoods are NaN or infinite, so scores are undefined.`,
    };
  else if ("paretoK" in score) {
    const paretoKs = score.pointwise.paretoK;
    const { threshold } = score.paretoK;
    const flagged = [...paretoKs.keys()]
      .filter((n) => paretoKs[n] > threshold)
      .sort((a, b) => paretoKs[b] - paretoKs[a] || a - b);
    const advice =
      flagged.length > Math.max(MAX_OUTLIER_COUNT, observationCount / 10)
        ? "So many usually means that each has a parameter of its own: integrate that out of its log likelihood"
        : "Check for outliers, and refit without each";
    if (flagged.length > 0)
      yield {
        code: "pareto-k",
        message:
          `${name}: Pareto k is above ${threshold.toFixed(2)} for ${formatProportion(flagged.length, observationCount, "observation")}, so LOO is ` +
          `unreliable. ${flagged.length > 1 ? "Observations" : "Observation"} ${formatList(flagged.map((n) => n + 1))} cannot be left out by ` +
          `reweighting. ${advice}, or use K-fold cross-validation.`,
      };
  } else if (score.unreliable > 0)
    yield {
      code: "p-waic",
      message: `${name}: p_waic is above 0.4 for ${formatProportion(score.unreliable, observationCount, "observation")}. Prefer LOO to WAIC.`,
    };
}

function interpretDifference({ elpdDifference, se }: ComparisonRow, rank: number): string {
  if (!Number.isFinite(elpdDifference)) return "undefined";
  if (rank === 0) return "best";
  if (-elpdDifference < MIN_ELPD_DIFFERENCE) return "about as good";
  return -elpdDifference > 2 * se ? "worse" : "may be worse";
}

export class Comparison {
  constructor(
    /** The best first. */
    readonly rows: readonly ComparisonRow[],
    readonly warnings: readonly Warning[],
  ) {}

  get table(): string {
    const fields = this.rows.map((row, rank) => [
      row.name,
      ...[row.elpd, row.elpdDifference, row.se].map((value) => formatNumber(value, 1)),
      interpretDifference(row, rank),
    ]);
    return formatTable([["Comparison", "elpd", "difference", "se", ""], ...fields]);
  }

  toString(): string {
    return [this.table, ...this.warnings.map(({ message }) => `Warning: ${message}`)].join("\n\n");
  }

  /** So that `console.log(comparison)` prints the table in Node. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

export function compareNamedScores(entries: readonly (readonly [name: string, score: Score])[]): Comparison {
  const scores = entries.map(([, score]) => score);
  if (entries.length < 2 || !scores.every((score) => score?.pointwise?.elpd))
    throw new StantsError(
      'compare needs two or more results of fit.loo or fit.waic, as in { a: fit.loo("log_lik"), ... }.',
    );
  if (new Set(scores.map((score) => "paretoK" in score)).size > 1)
    throw new StantsError("compare needs results that are all of fit.loo, or all of fit.waic.");
  const randomOrigins = entries.flatMap(([name, score]): NamedOrigin[] => {
    const origin = dataOrigins.get(score);
    return origin?.isRandom ? [[name, origin]] : [];
  });
  requireSameSeed(randomOrigins, "compared");
  return new Comparison(
    compareModels(scores).map((row) => ({ name: entries[row.index][0], elpd: scores[row.index].elpd, ...row })),
    entries.flatMap(([name, score]) => [...getScoreWarnings(name, score)]),
  );
}

/** Ranks results of `fit.loo` or `fit.waic` for the same observations, with the standard error of each difference. */
export function compare(scores: Readonly<Record<string, Score>> | readonly Score[]): Comparison {
  return compareNamedScores(
    Array.isArray(scores) ? scores.map((score, k) => [`model ${k + 1}`, score]) : Object.entries(scores ?? {}),
  );
}
