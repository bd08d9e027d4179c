import { readText } from "../io/run/files.js";
import { formatDiagnostic } from "../parser/format-diagnostic.js";
import { check } from "../platform/node/check.js";
import { formatCount } from "../support/format-text.js";
import type { CommandHandler } from "./commands.js";
import { printJson } from "./output.js";

export const runCommand: CommandHandler = async (paths, options) => {
  const diagnostics = paths.flatMap((path) => check(readText(path), { path, includePaths: options["include-path"] }));
  const errorCount = diagnostics.filter(({ severity }) => severity === "error").length;
  if (options.json) printJson(diagnostics);
  else {
    const total = `${formatCount(errorCount, "error")} and ${formatCount(diagnostics.length - errorCount, "warning")}.`;
    console.log([...diagnostics.map(formatDiagnostic), total].join("\n\n"));
  }
  return errorCount === 0;
};
