// Parses CmdStan's arguments. A word belongs to the innermost open group that declares it, and closes any groups nested
// in that one. The first line of each error has CmdStan's words, which cmdstanr looks for.
import { formatList } from "../../support/format-text.js";
import { suggestName } from "../../support/suggest-name.js";
import { UsageError } from "../options.js";
import { ArgumentValues, createInvalidValueError } from "./argument-values.js";
import {
  ARGUMENT_TREE,
  describeValidValues,
  METHODS,
  walkArguments,
  type Argument,
  type Arguments,
  type ArgumentValue,
} from "./tree.js";

export type CommandLine =
  | { readonly kind: "run"; readonly values: ArgumentValues }
  | { readonly kind: "info" }
  /** `subject` is the argument before the word "help", if there is one. */
  | { readonly kind: "help"; readonly isRecursive: boolean; readonly subject?: readonly [string, Argument] };

interface Group {
  /** Ends in a space, unless it is the root's. */
  readonly path: string;
  readonly children: Arguments;
}

const SWITCH_VALUES = new Map(Object.entries({ 0: false, 1: true, false: false, true: true }));

function createUnknownArgumentError(word: string, name: string, method: ArgumentValue | undefined): UsageError {
  const candidates = [...walkArguments()].filter(
    ({ groupPath }) => !method || !groupPath.startsWith("method=") || groupPath.startsWith(`method=${method} `),
  );
  const validPaths = candidates.filter((other) => other.name === name).map(({ groupPath }) => `"${groupPath}${word}"`);
  const suggestion = suggestName(name, [...candidates.map((other) => other.name), ...Object.keys(METHODS)]);
  const lines = [`${word} is either mistyped or misplaced.`];
  if (validPaths.length > 0) lines.push(`It goes with its group, as in ${validPaths.join(" or ")}.`);
  else if (suggestion) lines.push(`Did you mean ${suggestion}?`);
  return new UsageError(lines.join("\n"));
}

function parseValue(name: string, text: string | undefined, argument: Argument): ArgumentValue {
  const { kind, type, children = {} } = argument;
  if (kind === "group") {
    if (text === undefined) return "";
    throw new UsageError(`${name} takes no value, but arguments: ${formatList(Object.keys(children), Infinity)}.`);
  }
  if (text === undefined || (text.trim() === "" && type?.syntax))
    throw new UsageError(`${name} needs a value, as in ${name}=${argument.default || "VALUE"}.`);
  const value = type?.syntax === "switch" ? SWITCH_VALUES.get(text) : type?.syntax ? Number(text) : text;
  if (type ? type.accepts(value) : Object.hasOwn(children, text)) return value!;
  throw createInvalidValueError(name, text, describeValidValues(argument));
}

/** If an argument is repeated, its last value is kept. */
export function parseArguments(words: readonly string[]): CommandLine {
  const values = new Map<string, ArgumentValue>();
  const openGroups: Group[] = [{ path: "", children: ARGUMENT_TREE }];
  let subject: [string, Argument] | undefined;
  for (const [index, word] of words.entries()) {
    if (word === "info") return { kind: "info" };
    if (word === "help" || word === "help-all") return { kind: "help", isRecursive: word === "help-all", subject };
    const method = values.get("method");
    const qualifiedWord = Object.hasOwn(METHODS, word) ? `method=${word}` : word;
    const [, name, text] = /^([^=]*)(?:=(.*))?$/s.exec(qualifiedWord)!;
    while (openGroups.length > 0 && !Object.hasOwn(openGroups.at(-1)!.children, name)) openGroups.pop();
    if (openGroups.length === 0) throw createUnknownArgumentError(word, name, method);
    const { path, children } = openGroups.at(-1)!;
    const argument = children[name];
    subject = [name, argument];
    if (text === undefined && /^help(-all)?$/.test(words[index + 1])) continue;

    const value = parseValue(name, text, argument);
    if (name === "method" && method && method !== value)
      throw new UsageError(`There are two methods, ${method} and ${value}.`);
    // Scripts pass an empty value when they have no file.
    if (value === "") values.delete(path + name);
    else values.set(path + name, value);
    if (argument.kind === "choice") subject = [text, argument.children![text]];
    if (subject[1].children) openGroups.push({ path: `${path}${qualifiedWord} `, children: subject[1].children });
  }
  if (!values.has("method"))
    throw new UsageError(`A method must be specified! The methods are ${Object.keys(METHODS).join(", ")}.`);
  return { kind: "run", values: new ArgumentValues(values) };
}
