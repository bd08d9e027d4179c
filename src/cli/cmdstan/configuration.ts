// A run's configuration as CmdStan reports it: on standard output, in the comments of its CSVs, and as JSON.
import { DATA_SEED_SETTING, formatComments, formatPreambleLines } from "../../io/csv-format.js";
import { formatGeneral } from "../../io/number-format.js";
import { CMDSTAN_VERSION } from "../cmdstan-version.js";
import type { ArgumentValues } from "./argument-values.js";
import { REPORTED_ARGUMENTS, type Argument, type Arguments, type ArgumentValue } from "./tree.js";

const STANC_VERSION = `stanc3 v${CMDSTAN_VERSION}`;

export interface Provenance {
  /** Such as "bernoulli_model". */
  readonly modelName: string;
  readonly stancFlags: string;
  readonly startTime: Date;
  /** The seed of `transformed data`, if that drew random numbers. */
  readonly dataSeed?: number;
}

/** A line break would end a comment. */
const replaceControlCharacters = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, "?");

const formatDateTime = (time: Date): string => `${time.toISOString().slice(0, 19).replace("T", " ")} UTC`;

export function formatArgumentValue({ type }: Argument, value: ArgumentValue): string {
  const text = typeof value === "number" && type?.placeholder === "X" ? formatGeneral(value) : undefined;
  return text !== undefined && Number(text) === value ? text : replaceControlCharacters(String(value));
}

const indentLines = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** A line for each argument that the choices in `values` select. */
export function formatArgumentLines(values: ArgumentValues, children: Arguments = REPORTED_ARGUMENTS): string[] {
  return Object.entries(children).flatMap(([name, argument]) => {
    const formatGroup = (label: string, word: string, group: Argument): string[] =>
      group.children ? [label, ...indentLines(formatArgumentLines(values.selectGroup(word), group.children))] : [];
    if (argument.kind === "group") return formatGroup(name, name, argument);
    const text = formatArgumentValue(argument, values.getValue(name));
    const line = `${name} = ${text}${values.isDefault(name) ? " (Default)" : ""}`;
    if (argument.kind === "value") return [line];
    return [line, ...indentLines(formatGroup(text, `${name}=${text}`, argument.children![text]))];
  });
}

export function formatHeaderComments(values: ArgumentValues, provenance: Provenance): string {
  const { modelName, stancFlags, startTime, dataSeed } = provenance;
  return formatComments([
    ...formatPreambleLines(modelName),
    `start_datetime = ${formatDateTime(startTime)}`,
    ...formatArgumentLines(values),
    ...(dataSeed === undefined ? [] : [`${DATA_SEED_SETTING} = ${dataSeed}`]),
    `stanc_version = ${STANC_VERSION}`,
    `stancflags = ${replaceControlCharacters(stancFlags)}`,
  ]);
}

function toJsonObject(values: ArgumentValues, children: Arguments): object {
  const entries = Object.entries(children).map(([name, argument]) => {
    if (argument.kind === "group") return [name, toJsonObject(values.selectGroup(name), argument.children!)];
    if (argument.kind === "value") return [name, values.getValue(name)];
    const value = values.getText(name);
    const chosen = argument.children![value].children;
    return [name, { value, [value]: chosen && toJsonObject(values.selectGroup(`${name}=${value}`), chosen) }];
  });
  return Object.fromEntries(entries);
}

export function formatConfigurationJson(values: ArgumentValues, provenance: Provenance): string {
  const [major, minor, patch] = CMDSTAN_VERSION.split(".");
  const configuration = {
    stan_major_version: major,
    stan_minor_version: minor,
    stan_patch_version: patch,
    model_name: provenance.modelName,
    start_datetime: formatDateTime(provenance.startTime),
    ...toJsonObject(values, REPORTED_ARGUMENTS),
    mpi_enabled: false,
    stanc_version: STANC_VERSION,
    stancflags: provenance.stancFlags,
  };
  return `${JSON.stringify(configuration, undefined, 2)}\n`;
}
