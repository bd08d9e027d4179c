// The command line of stanc.
import { parseArgs } from "node:util";
import { UsageError } from "../../options.js";

const SWITCH = { type: "boolean" } as const;
const VALUE = { type: "string" } as const;

const STANC_FLAGS = {
  "allow-undefined": SWITCH,
  "auto-format": SWITCH,
  canonicalize: { ...VALUE, multiple: true },
  "filename-in-msg": VALUE,
  help: { ...SWITCH, short: "?" },
  "include-paths": { ...VALUE, multiple: true, short: "I" },
  info: SWITCH,
  "max-line-length": VALUE,
  name: VALUE,
  output: { ...VALUE, short: "o" },
  "print-canonical": SWITCH,
  version: SWITCH,
  "warn-pedantic": SWITCH,
  "warn-uninitialized": SWITCH,
  // These select among stanc's ways of generating C++ or of printing, and have no effect.
  color: VALUE,
  f: { ...VALUE, short: "f" },
  O: SWITCH,
  O0: SWITCH,
  O1: SWITCH,
  Oexperimental: SWITCH,
  "standalone-functions": SWITCH,
  "use-opencl": SWITCH,
} as const;

export const STANC_HELP = `This is stants with the interface of stanc. It checks a Stan program, and generates no C++.

Usage: stanc [options] MODEL_FILE

  --info                  print the program's variables, functions and includes as JSON
  --auto-format           print the formatted program
  --canonicalize=LIST     with --auto-format: deprecations, includes, parentheses, braces, strip-comments
  --print-canonical       --auto-format with all of those but strip-comments
  --max-line-length=N     the formatter's line length (78)
  --include-paths=DIRS    the directories to search for #include, separated by commas
  --warn-pedantic         also warn about common mistakes, with false positives
  --warn-uninitialized    also warn about variables that are read before they are assigned
  --allow-undefined       accept a function without a body; such a program cannot be built
  --filename-in-msg=NAME  the program's path in messages
  --name=NAME             the model's name in the output of a built model
  --o=FILE                write the formatted program, or a placeholder for C++, to FILE
  --version               print the versions of stanc's interface and of stants

--O0, --O1, --Oexperimental, --standalone-functions, --use-opencl and --color have no effect.
Exit codes: 0 done; 1 an error in the program; 124 an error in the command line.`;

type FlagValues = ReturnType<typeof parseArgs<{ options: typeof STANC_FLAGS }>>["values"];

export type StancOptions = FlagValues & {
  readonly paths: readonly string[];
  readonly includePaths: readonly string[];
};

/** Quoted text that is a whole word, a flag's value or an element of a list. */
const QUOTED_TEXT = /(?<=^|[\s=,])(?:'(.*?)'|"(.*?)")(?=$|[\s,])/gs;
const FLAG_WORD = new RegExp(String.raw`(?:${QUOTED_TEXT.source}|\\ |\S)+`, "gs");

/** cmdstanr quotes values for a shell even where it starts none. */
const removeQuotes = (text: string): string => text.replace(QUOTED_TEXT, "$1$2");

/**
 * Splits STANCFLAGS into words. Clients protect spaces, by quotes or backslashes, but nothing else. So unlike in a
 * shell, every other character is literal, as is the apostrophe in /home/o'neil.
 */
export const splitFlags = (text: string): string[] =>
  (text.match(FLAG_WORD) ?? []).map((word) => removeQuotes(word).replaceAll("\\ ", " "));

export function parseStancArguments(words: readonly string[]): StancOptions {
  const args = words.map((word) => word.replace(/^--o(?==|$)/, "--output").replace(/^--help=.*/, "--help"));
  const { values, positionals, tokens } = parseArgs({ args, options: STANC_FLAGS, strict: false, tokens: true });
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const { name, rawName, value } = token;
    if (/^(debug-|dump-|print-cpp$)/.test(name))
      throw new UsageError(`stanc: ${rawName} is not supported: this is stants, which has none of stanc's internals.`);
    if (!Object.hasOwn(STANC_FLAGS, name)) throw new UsageError(`stanc: unknown option ${rawName}.`);
    const needsValue = STANC_FLAGS[name as keyof typeof STANC_FLAGS].type === "string";
    if (needsValue !== (value !== undefined))
      throw new UsageError(`stanc: ${rawName} ${needsValue ? "needs a" : "takes no"} value.`);
  }
  const options = values as FlagValues;
  const includePaths = (options["include-paths"] ?? [])
    .flatMap((list) => removeQuotes(list).split(","))
    .filter(Boolean);
  return { ...options, paths: positionals, includePaths };
}

/** The path of the program in messages. */
export const getProgramLabel = (options: StancOptions): string => options["filename-in-msg"] ?? options.paths[0];
