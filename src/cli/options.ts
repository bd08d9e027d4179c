// Parses the flags of a command line.
import { parseArgs } from "node:util";
import type { Flag, FlagName, FLAGS } from "./catalog/flags.js";
import type { BuiltModel } from "./load-model.js";

/** An error in the command line. The exit code is 2. */
export class UsageError extends Error {}

/** By name, without the leading dashes. */
export type Flags = Readonly<Record<string, Flag>>;

type FlagValue<F> = F extends { isRepeatable: true } ? string[] : F extends { placeholder: string } ? string : boolean;

/** The values of the flags. `parseDeclaredOptions` reads those of an algorithm's options, but for these file names. */
export type Options = { readonly [Name in FlagName]?: FlagValue<(typeof FLAGS)[Name]> } & {
  readonly init?: string[];
  readonly mode?: string;
  readonly "metric-file"?: readonly string[];
  /** Replaces the program at the command's path. */
  readonly builtModel?: BuiltModel;
};

export function parseOptions(args: string[], flags: Flags): { paths: string[]; options: Options } {
  const config = Object.fromEntries(
    Object.entries(flags).map(([name, { placeholder, short, isRepeatable: multiple = false }]) => [
      name,
      { type: placeholder ? ("string" as const) : ("boolean" as const), multiple, ...(short && { short }) },
    ]),
  );
  // The errors of Node's strict mode are meant for programmers, and it silently keeps the last of a repeated flag.
  const { values, positionals, tokens } = parseArgs({ args, options: config, strict: false, tokens: true });
  const visitedNames = new Set<string>();
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value, inlineValue } = token;
    if (!Object.hasOwn(config, name)) throw new UsageError(`There is no option ${rawName}.`);
    if (config[name].type === "boolean" && value !== undefined) throw new UsageError(`${rawName} takes no value.`);
    if (config[name].type === "string" && (!value || (!inlineValue && value.startsWith("--"))))
      throw new UsageError(`${rawName} needs a value.`);
    if (visitedNames.has(name) && !config[name].multiple) throw new UsageError(`${rawName} is given twice.`);
    visitedNames.add(name);
  }
  return { paths: positionals, options: values as Options };
}

/** The values of --variable. A value such as "a,b[1,2]" is split at the commas outside brackets. */
export const parseVariables = (options: Options): string[] | undefined =>
  options.variable?.flatMap((list) => list.split(/,(?![^[]*\])/)).map((name) => name.trim());

export function parseProbabilities({ quantiles }: Options): number[] | undefined {
  return quantiles?.split(",").map((text) => {
    const probability = Number(text);
    if (text.trim() !== "" && probability >= 0 && probability <= 1) return probability;
    throw new UsageError(`--quantiles takes probabilities from 0 to 1, such as 0.05,0.95, but is given "${text}".`);
  });
}
