// The text of "help" and "help-all".
import { BOOLEAN } from "../../support/option-types.js";
import { formatArgumentValue } from "./configuration.js";
import { ARGUMENT_TREE, describeValidValues, METHODS, type Argument } from "./tree.js";

function formatPlaceholder({ kind, type }: Argument): string {
  if (kind !== "value") return kind === "group" ? "" : "=<list element>";
  return type === BOOLEAN
    ? "=<boolean>"
    : type!.placeholder === "N"
      ? "=<int>"
      : type!.syntax
        ? "=<double>"
        : "=<string>";
}

function formatArgumentHelp(name: string, argument: Argument, isRecursive: boolean): string[] {
  const children = Object.entries(argument.children ?? {});
  const details = [argument.description];
  if (argument.kind !== "group")
    details.push(
      `Valid values: ${describeValidValues(argument)}`,
      `Defaults to ${formatArgumentValue(argument, argument.default!) || '""'}`,
    );
  else if (children.length > 0) details.push(`Valid subarguments: ${describeValidValues(argument)}`);
  details.push("");
  if (isRecursive)
    details.push(...children.flatMap(([childName, child]) => formatArgumentHelp(childName, child, true)));
  return [name + formatPlaceholder(argument), ...details.map((line) => line && `  ${line}`)];
}

const formatSummaryLines = (entries: [string, Argument][]): string =>
  entries.map(([name, { description }]) => `  ${name.padEnd(21)}${description}`).join("\n");

/** `command` is the words that precede the arguments, and `flags` is the usage of the flags that may follow them. */
export function formatHelp(
  command: string,
  flags: string,
  isRecursive: boolean,
  subject?: readonly [string, Argument],
): string {
  const subjects = subject ? [subject] : isRecursive ? Object.entries(ARGUMENT_TREE) : [];
  const usage = `Usage: ${command} METHOD [arguments]${flags}

Methods:
${formatSummaryLines(Object.entries(METHODS))}

Arguments of every method:
${formatSummaryLines(Object.entries(ARGUMENT_TREE).slice(1))}

An argument follows its group. After any argument, "help" describes it, and "help-all" also those below it.

Examples:
  ${command} sample num_samples=500 num_chains=4 data file=data.json output file=fit.csv
  ${command} optimize jacobian=1 data file=data.json random seed=1
  ${command} sample adapt help-all`;
  return [...subjects.flatMap(([name, argument]) => formatArgumentHelp(name, argument, isRecursive)), usage].join("\n");
}
