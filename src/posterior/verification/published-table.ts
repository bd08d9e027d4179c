// A published table of results, as `stants verify` reads it. The format is in docs/analysis.md.

import { StantsError } from "../../support/errors.js";

export interface PublishedStatistic {
  /** "mean", "sd", a percentage such as "2.5%", "waic" or "se". */
  statistic: string;
  value: number;
  /** The number of decimal places to which `value` was rounded. */
  decimals: number;
  /** Set for a quantile. */
  probability?: number;
}

export interface PublishedRow {
  name: string;
  statistics: PublishedStatistic[];
  /** The published run's effective sample size for the mean. */
  ess?: number;
}

export interface PublishedTable {
  /** The published run's size; `draws` is for each chain, after warmup. */
  run: { chains?: number; warmup?: number; draws?: number };
  summary: PublishedRow[];
  waic: PublishedRow[];
}

type JsonObject = Record<string, unknown>;

const ESS_FIELDS = ["n_eff", "ess_bulk"];
/** These describe the published run and not the posterior, so they are not compared. */
const RUN_FIELDS = [...ESS_FIELDS, "se_mean", "mcse", "ess_tail", "Rhat", "rhat"];
const PERCENTAGE_PATTERN = /^(\d+(?:\.\d+)?)%$/;

/** Checks parsed JSON. `source` names it in messages. */
export function parsePublishedTable(json: unknown, source = "the published table"): PublishedTable {
  try {
    return parseTable(json);
  } catch (error) {
    throw error instanceof StantsError ? new StantsError(`In ${source}: ${error.message}`) : error;
  }
}

function parseTable(json: unknown): PublishedTable {
  const table = parseObject(json, "the top level", ["run", "decimals", "summary", "waic", "source"]);
  const run = parseObject(table.run ?? {}, "run", ["chains", "warmup", "draws"]);
  const decimals = parseOptionalCount(table.decimals, "decimals", 0);
  const getRows = (section: string): [string, unknown][] => Object.entries(parseObject(table[section] ?? {}, section));
  const summary = getRows("summary").map(([name, row]) => parseSummaryRow(name, row, decimals));
  const waic = getRows("waic").map(([name, row]) => parseWaicRow(name, row));
  if ([...summary, ...waic].every((row) => row.statistics.length === 0)) {
    throw new StantsError('there is nothing to compare. Give a mean, sd or quantile under "summary", or a "waic".');
  }
  return {
    run: {
      chains: parseOptionalCount(run.chains, "run.chains", 1),
      warmup: parseOptionalCount(run.warmup, "run.warmup", 0),
      draws: parseOptionalCount(run.draws, "run.draws", 1),
    },
    summary,
    waic,
  };
}

function parseSummaryRow(name: string, json: unknown, tableDecimals: number | undefined): PublishedRow {
  const path = `summary.${name}`;
  const row = parseObject(json, path);
  const statistics = Object.keys(row)
    .filter((key) => !RUN_FIELDS.includes(key))
    .map((statistic) => {
      const probability = statistic === "median" ? 0.5 : Number(PERCENTAGE_PATTERN.exec(statistic)?.[1]) / 100;
      const isQuantile = probability > 0 && probability < 1;
      if (!isQuantile && statistic !== "mean" && statistic !== "sd") {
        throw createUnknownFieldError(statistic, path, [
          "mean",
          "sd",
          "median",
          'a quantile such as "2.5%"',
          ...RUN_FIELDS,
        ]);
      }
      const value = parseFiniteNumber(row[statistic], `${path}.${statistic}`);
      return { statistic, value, probability: isQuantile ? probability : undefined };
    });
  const decimals = tableDecimals ?? inferDecimalCount(statistics);
  return {
    name,
    statistics: statistics.map((statistic) => ({ ...statistic, decimals })),
    ess: parseEss(row, path, decimals),
  };
}

function parseEss(row: JsonObject, path: string, decimals: number): number | undefined {
  // R prints NA for the diagnostics of a constant, which becomes null.
  const [ess, error, sd] = [ESS_FIELDS, ["se_mean", "mcse"], ["sd"]].map((keys) => {
    const key = keys.find((candidate) => row[candidate] !== undefined && row[candidate] !== null);
    if (key === undefined) return undefined;
    const value = parseFiniteNumber(row[key], `${path}.${key}`);
    if (value < 0) throw new StantsError(`${path}.${key} cannot be negative, but is ${value}.`);
    return value;
  });
  if (ess) return ess;
  return error && sd ? (sd / (error + 0.5 * 10 ** -decimals)) ** 2 : undefined;
}

function parseWaicRow(name: string, json: unknown): PublishedRow {
  const path = `waic.${name}`;
  const { decimals: rowDecimals, ...row } = parseObject(json, path, ["waic", "se", "decimals"]);
  const statistics = Object.keys(row).map((statistic) => ({
    statistic,
    value: parseFiniteNumber(row[statistic], `${path}.${statistic}`),
  }));
  const decimals = parseOptionalCount(rowDecimals, `${path}.decimals`, 0) ?? inferDecimalCount(statistics);
  return { name, statistics: statistics.map((statistic) => ({ ...statistic, decimals })) };
}

/** JSON drops trailing zeros, so a row's precision is that of its number with the most decimal places. */
function inferDecimalCount(statistics: { value: number }[]): number {
  const decimalCounts = statistics.map(({ value }) => {
    const [digits, exponent] = Math.abs(value).toExponential().split("e");
    return digits.replace(".", "").length - 1 - Number(exponent);
  });
  return Math.max(0, ...decimalCounts);
}

function parseObject(json: unknown, path: string, allowedKeys?: string[]): JsonObject {
  if (typeof json !== "object" || json === null || Array.isArray(json)) {
    throw new StantsError(
      `${path} must be an object, but is ${Array.isArray(json) ? "a list" : JSON.stringify(json)}.`,
    );
  }
  const unknownKey = allowedKeys && Object.keys(json).find((key) => !allowedKeys.includes(key));
  if (allowedKeys && unknownKey !== undefined) throw createUnknownFieldError(unknownKey, path, allowedKeys);
  return json as JsonObject;
}

function createUnknownFieldError(key: string, path: string, allowedKeys: string[]): StantsError {
  return new StantsError(`${path} has the unknown field "${key}". It may have: ${allowedKeys.join(", ")}.`);
}

function parseFiniteNumber(json: unknown, path: string): number {
  if (typeof json === "number" && Number.isFinite(json)) return json;
  throw new StantsError(`${path} must be a number, but is ${JSON.stringify(json)}.`);
}

function parseOptionalCount(json: unknown, path: string, min: number): number | undefined {
  if (json === undefined) return undefined;
  const value = parseFiniteNumber(json, path);
  if (Number.isInteger(value) && value >= min) return value;
  throw new StantsError(`${path} must be an integer of at least ${min}, but is ${value}.`);
}
