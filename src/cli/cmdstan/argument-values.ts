// The values of a command line's arguments, with defaults for those that it omits.
import type { InputOptions, OptionTable } from "../../support/options.js";
import { UsageError } from "../options.js";
import { walkArguments, type ArgumentValue } from "./tree.js";

/** By path, such as "method=sample adapt delta". */
export type ValuesByPath = ReadonlyMap<string, ArgumentValue>;

const TREE_DEFAULTS: ValuesByPath = new Map(
  walkArguments().flatMap(({ groupPath, name, argument }) =>
    argument.default === undefined ? [] : [[groupPath + name, argument.default] as const],
  ),
);

/** cmdstanr looks for the words of the first line. */
export const createInvalidValueError = (name: string, value: ArgumentValue, validValues: string): UsageError =>
  new UsageError(`${value} is not a valid value for "${name}"\n  Valid values: ${validValues}`);

export class ArgumentValues {
  /** The paths that the methods take follow `groupPath`. */
  constructor(
    private readonly givenValues: ValuesByPath,
    private readonly defaults = TREE_DEFAULTS,
    private readonly groupPath = "",
  ) {}

  /** The same values, by their paths from the group at `path`. */
  selectGroup(path: string): ArgumentValues {
    return new ArgumentValues(this.givenValues, this.defaults, `${this.groupPath}${path} `);
  }

  withDefaults(defaults: Readonly<Record<string, ArgumentValue>>): ArgumentValues {
    return new ArgumentValues(this.givenValues, this.mergeValues(this.defaults, defaults), this.groupPath);
  }

  withValues(values: Readonly<Record<string, ArgumentValue>>): ArgumentValues {
    return new ArgumentValues(this.mergeValues(this.givenValues, values), this.defaults, this.groupPath);
  }

  private mergeValues(base: ValuesByPath, values: Readonly<Record<string, ArgumentValue>>): ValuesByPath {
    return new Map([
      ...base,
      ...Object.entries(values).map(([path, value]) => [this.groupPath + path, value] as const),
    ]);
  }

  isGiven(path: string): boolean {
    return this.givenValues.has(this.groupPath + path);
  }

  isDefault(path: string): boolean {
    return this.getValue(path) === this.defaults.get(this.groupPath + path);
  }

  getValue(path: string): ArgumentValue {
    const value = this.givenValues.get(this.groupPath + path) ?? this.defaults.get(this.groupPath + path);
    if (value === undefined) throw new Error(`The argument tree has no value at "${this.groupPath}${path}".`);
    return value;
  }

  getText(path: string): string {
    return this.getValue(path) as string;
  }

  getNumber(path: string): number {
    return this.getValue(path) as number;
  }

  getBoolean(path: string): boolean {
    return this.getValue(path) as boolean;
  }

  /**
   * The options of `table` whose arguments are given, at `mapPath` of each option's `cmdStan` path. It omits those whose
   * arguments name files, which the method reads.
   */
  readOptions<Table extends OptionTable>(table: Table, mapPath = (path: string) => path): InputOptions<Table> {
    const entries = Object.entries(table).flatMap(([name, { cmdStan, type }]) => {
      const path = cmdStan && mapPath(cmdStan);
      if (!path || !type.syntax || !this.isGiven(path)) return [];
      const value = this.getValue(path);
      if (!type.accepts(value)) throw createInvalidValueError(path.split(" ").at(-1)!, value, type.expected);
      return [[name, value]];
    });
    return Object.fromEntries(entries);
  }
}
