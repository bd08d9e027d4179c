// The table of commands, and their help. A command's module is loaded only when it runs.
import type { OptionTable } from "../support/options.js";
import { ALGORITHM_COMMANDS } from "./catalog/algorithms.js";
import { FLAGS, type Flag, type FlagName } from "./catalog/flags.js";
import { RESULT_COMMANDS } from "./catalog/results.js";
import { SAMPLING_COMMANDS } from "./catalog/sampling.js";
import { SOURCE_COMMANDS } from "./catalog/source.js";
import { createFlags } from "./declared-options.js";
import type { Flags, Options } from "./options.js";

/** Resolves to true if the command succeeded. */
export type CommandHandler = (paths: string[], options: Options) => Promise<boolean>;

export interface Command {
  readonly purpose: string;
  /** The positional arguments. "..." at the end allows several, and brackets allow none. */
  readonly operand: string;
  /** In the order of the help. A table stands for the flags of all its options. */
  readonly flags: readonly (FlagName | OptionTable)[];
  readonly requiredFlags?: readonly FlagName[];
  /** By flag, the help that is specific to this command. */
  readonly flagHelp?: Readonly<Record<string, Partial<Pick<Flag, "help" | "defaultText">>>>;
  readonly examples: readonly string[];
  load(): Promise<{ runCommand: CommandHandler }>;
}

export const COMMANDS: Readonly<Record<string, Command>> = {
  ...SAMPLING_COMMANDS,
  ...ALGORITHM_COMMANDS,
  ...RESULT_COMMANDS,
  ...SOURCE_COMMANDS,
};

export function getCommandFlags({ flags, flagHelp }: Command): Flags {
  const entries = [...flags, "help" as const].flatMap((source): [string, Flag][] =>
    typeof source === "string" ? [[source, FLAGS[source]]] : Object.entries(createFlags(source)),
  );
  return Object.fromEntries(entries.map(([name, flag]) => [name, { ...flag, ...flagHelp?.[name] }]));
}

function describeFlag([name, { short, placeholder, help, defaultText, isRepeatable }]: [string, Flag]): [
  string,
  string,
] {
  return [
    `${short ? `-${short},` : "   "} --${name}${placeholder ? ` ${placeholder}` : ""}`,
    `${help}${isRepeatable ? "; repeatable" : ""}${defaultText ? ` (${defaultText})` : ""}`,
  ];
}

function formatDefinitions(entries: readonly (readonly [string, string])[]): string {
  const width = Math.max(...entries.map(([term]) => term.length));
  return entries.map(([term, definition]) => `  ${term.padEnd(width)}  ${definition}`).join("\n");
}

export const formatFlags = (flags: Flags): string => formatDefinitions(Object.entries(flags).map(describeFlag));

export const formatGeneralHelp = (): string => `stants runs programs written in the Stan language.

Usage: stants COMMAND [options]
       stants MODEL.stan METHOD [CmdStan's arguments]

Commands:
${formatDefinitions(Object.entries(COMMANDS).map(([name, { purpose }]) => [name, purpose]))}

Examples:
${Object.entries(COMMANDS)
  .map(([name, { examples }]) => `  stants ${name} ${examples[0]}`)
  .join("\n")}
  stants model.stan sample num_samples=500 data file=data.json output file=fit.csv

"stants COMMAND --help" lists a command's options, and "stants --version" gives the version.
Exit codes: 0 done; 1 an error in the input, or a failed verification; 2 an error in the command line.`;

export function formatCommandHelp(name: string): string {
  const { purpose, operand, examples } = COMMANDS[name];
  return `${purpose}.

Usage: stants ${name} ${operand} [options]

Options, with their defaults:
${formatFlags(getCommandFlags(COMMANDS[name]))}

Examples:
${examples.map((example) => `  stants ${name} ${example}`).join("\n")}`;
}
