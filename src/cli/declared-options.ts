// Derives a command's flags, and the parsing of their values, from an algorithm's option declarations.
import type { InputOptions, OptionDeclaration, OptionTable } from "../support/options.js";
import { UsageError, type Flags, type Options } from "./options.js";

const toKebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** Undefined if the option has no flag. */
export function getFlagName(name: string, option: OptionDeclaration): string | undefined {
  if (option.help === undefined) return undefined;
  return option.flag?.name ?? (option.default === true ? "no-" : "") + toKebabCase(name);
}

function formatDefault({ type, default: value, defaultText }: OptionDeclaration): string | undefined {
  if (defaultText !== undefined || value === undefined || type.syntax === "switch") return defaultText;
  const isExponential =
    typeof value === "number" && type.placeholder !== "N" && value > 0 && (value < 1e-3 || value >= 1e4);
  return isExponential ? value.toExponential().replace("+", "") : String(value);
}

export function createFlags(table: OptionTable): Flags {
  const entries = Object.entries(table).flatMap(([name, option]) => {
    const { type, help, flag: { placeholder = type.placeholder, isRepeatable } = {} } = option;
    const flag = { placeholder, isRepeatable, help, defaultText: formatDefault(option) };
    return help === undefined ? [] : [[getFlagName(name, option), flag]];
  });
  return Object.fromEntries(entries);
}

function parseValue(flag: string, text: string, { type }: OptionDeclaration): unknown {
  const value = [text, text.trim() === "" ? NaN : Number(text)].find(type.accepts);
  if (value === undefined) throw new UsageError(`--${flag} must be ${type.expected}, but is ${text}.`);
  return value;
}

/** The options of `table` that `options` sets. It omits those whose flags name files, which the command reads. */
export function parseDeclaredOptions<Table extends OptionTable>(table: Table, options: Options): InputOptions<Table> {
  const entries = Object.entries(table).flatMap(([name, option]) => {
    const flag = getFlagName(name, option);
    const value = flag === undefined ? undefined : options[flag as keyof Options];
    if (!value || !option.type.syntax) return [];
    return [[name, option.type.syntax === "switch" ? !option.default : parseValue(flag!, value as string, option)]];
  });
  return Object.fromEntries(entries);
}
