// Option declarations. Each algorithm has one table of them, in its options.ts, from which derive:
// - the library's types, validation and defaults (this file);
// - the command's flags and help (cli/declared-options.ts);
// - the options that CmdStan's arguments set (cli/cmdstan/argument-values.ts), and the settings in a CSV's comments (io/csv-format.ts).
import { StantsError } from "./errors.js";
import type { OptionType } from "./option-types.js";

export interface OptionDetails {
  /** What the command's flag does. An option without it has no flag. */
  readonly help?: string;
  /** How the help shows the default, if not as its value. */
  readonly defaultText?: string;
  /** The flag is the option's name in kebab case, after "no-" if its default is true, unless `name` says otherwise. */
  readonly flag?: { readonly name?: string; readonly placeholder?: string; readonly isRepeatable?: boolean };
  /** The words that lead to CmdStan's argument from its method, such as "algorithm=hmc stepsize". */
  readonly cmdStan?: string;
}

export interface OptionDeclaration<T = unknown> extends OptionDetails {
  readonly type: OptionType<T>;
  readonly default?: T;
  /** Instead of `default`, computes a new one for each run. */
  readonly createDefault?: () => T;
}

/** By the option's name in the library, in the order of the command's help. */
export type OptionTable = Readonly<Record<string, OptionDeclaration>>;

type OptionValue<Declaration> = Declaration extends { type: OptionType<infer T> } ? T : never;

type Defaulted = { default: unknown } | { createDefault: unknown };

/** What a caller passes. An option that is undefined counts as absent. */
export type InputOptions<Table> = { readonly [Name in keyof Table]?: OptionValue<Table[Name]> };

/** The options with their defaults filled in. */
export type ResolvedOptions<Table> = InputOptions<Table> & {
  readonly [Name in keyof Table as Table[Name] extends Defaulted ? Name : never]: OptionValue<Table[Name]>;
};

export function defineOption<T>(
  type: OptionType<T>,
  details: OptionDetails & { readonly default: NoInfer<T> },
): OptionDeclaration<T> & { readonly default: T };
export function defineOption<T>(
  type: OptionType<T>,
  details: OptionDetails & { readonly createDefault: () => NoInfer<T> },
): OptionDeclaration<T> & { readonly createDefault: () => T };
export function defineOption<T>(type: OptionType<T>, details?: OptionDetails): OptionDeclaration<T>;
export function defineOption<T>(type: OptionType<T>, details?: OptionDetails): OptionDeclaration<T> {
  return { type, ...details };
}

/** Moves the CmdStan arguments of `table` below `group`, or removes them if `group` is undefined. */
export const setCmdStanGroup = <Table extends OptionTable>(table: Table, group: string | undefined): Table =>
  Object.fromEntries(
    Object.entries(table).map(([name, option]) => [
      name,
      { ...option, cmdStan: group && option.cmdStan && `${group} ${option.cmdStan}` },
    ]),
  ) as OptionTable as Table;

export function checkOptions(table: OptionTable, options: object): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(table, name))
      throw new StantsError(`There is no option "${name}". The options are ${Object.keys(table).join(", ")}.`);
    const { accepts, expected } = table[name].type;
    if (value !== undefined && !accepts(value))
      throw new StantsError(`${name} must be ${expected}, but is ${typeof value === "string" ? `"${value}"` : value}.`);
  }
}

/** The options that `table` declares, each from `options` or else its default. Those with neither are absent. */
export function applyDefaults<Table extends OptionTable>(
  table: Table,
  options: InputOptions<Table> = {},
): ResolvedOptions<Table> {
  const entries = Object.entries(table).map(([name, option]) => [
    name,
    options[name] ?? option.default ?? option.createDefault?.(),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

export function resolveOptions<Table extends OptionTable>(
  table: Table,
  options: InputOptions<Table>,
): ResolvedOptions<Table> {
  checkOptions(table, options);
  return applyDefaults(table, options);
}
