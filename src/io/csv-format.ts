// The rows and comments of the CSVs that stants writes, in the layout that readers of CmdStan's files expect.
import type { ChainStatistics } from "../posterior/draws/chain-statistics.js";
import type { OptionTable } from "../support/options.js";

/** Each value is the shortest text that parses to the same double. JSON.stringify is twice as fast as `join`. */
export function formatCsvLine(values: readonly number[]): string {
  const line = JSON.stringify(values).slice(1, -1);
  const isFinite = !line.includes("null");
  return `${isFinite ? line : values.join(",").replaceAll("NaN", "nan").replaceAll("Infinity", "inf")}\n`;
}

export const formatComments = (lines: readonly string[]): string => lines.map((line) => `# ${line}\n`).join("");

const indentLines = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** CmdStan's arguments by their paths from the method, such as "algorithm=hmc stepsize". */
export type MethodArguments = Readonly<Record<string, string | number | boolean>>;

/** The scalar `settings` that have a CmdStan argument in `table`. */
export function getMethodArguments(table: OptionTable, settings: object): MethodArguments {
  const entries = Object.entries(table).flatMap(([name, { cmdStan }]) => {
    const value: unknown = Reflect.get(settings, name);
    return cmdStan === undefined || value === undefined || typeof value === "object" ? [] : [[cmdStan, value]];
  });
  return Object.fromEntries(entries);
}

/** One line for each argument, indented below the groups of its path. */
function formatArgumentLines(entries: readonly (readonly [path: string, value: unknown])[]): string[] {
  return [...Map.groupBy(entries, ([path]) => path.split(" ")[0])].flatMap(([word, members]) => {
    const [[firstPath, firstValue]] = members;
    if (firstPath === word) return `${word} = ${firstValue}`;
    const lines = indentLines(
      formatArgumentLines(members.map(([path, value]) => [path.slice(word.length + 1), value])),
    );
    const [name, choice] = word.split("=");
    return choice === undefined ? [name, ...lines] : [`${name} = ${choice}`, ...indentLines([choice, ...lines])];
  });
}

export const DATA_SEED_SETTING = "transformed_data_seed";

export interface Configuration {
  readonly method: string;
  readonly methodArguments: MethodArguments;
  readonly seed: number;
  readonly id?: number;
  /** The seed of `transformed data`, if that drew random numbers. */
  readonly dataSeed?: number;
}

/** The name that stanc gives to the program in the file `stem`.stan. */
export const formatModelName = (stem: string): string => `${stem.replace(/\W/g, "_")}_model`;

/** The first comments of every CSV. */
export const formatPreambleLines = (modelName: string): string[] => [
  "generator = stants",
  "stan_version_major = 2",
  "stan_version_minor = 39",
  "stan_version_patch = 0",
  `model = ${modelName}`,
];

export const formatConfigurationComments = (
  modelName: string,
  { method, methodArguments, id = 1, seed, dataSeed }: Configuration,
): string =>
  formatComments([
    ...formatPreambleLines(formatModelName(modelName)),
    `method = ${method}`,
    ...indentLines([method, ...indentLines(formatArgumentLines(Object.entries(methodArguments)))]),
    `id = ${id}`,
    "random",
    `  seed = ${seed}`,
    ...(dataSeed === undefined ? [] : [`  ${DATA_SEED_SETTING} = ${dataSeed}`]),
  ]);

export function formatAdaptationComments({ stepSize, metric, inverseMetric = [] }: ChainStatistics): string {
  const lines = Array.isArray(inverseMetric[0])
    ? ["Elements of inverse mass matrix:", ...(inverseMetric as number[][]).map((row) => row.join(", "))]
    : ["Diagonal elements of inverse mass matrix:", inverseMetric.join(", ")];
  return formatComments([
    "Adaptation terminated",
    `Step size = ${Number.isNaN(stepSize) ? "nan" : stepSize}`,
    ...(metric === "unit" ? ["No free parameters for unit metric"] : lines),
  ]);
}

export function formatTimingLines({ warmupSeconds, samplingSeconds }: ChainStatistics): string[] {
  return [
    "",
    ` Elapsed Time: ${warmupSeconds.toFixed(3)} seconds (Warm-up)`,
    `               ${samplingSeconds.toFixed(3)} seconds (Sampling)`,
    `               ${(warmupSeconds + samplingSeconds).toFixed(3)} seconds (Total)`,
    "",
  ];
}

export const formatTimingComments = (statistics: ChainStatistics): string =>
  formatComments(formatTimingLines(statistics));
