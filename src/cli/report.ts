import { existsSync, realpathSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { readText } from "../io/run/files.js";
import { readManifest } from "../io/run/manifest.js";
import { isDirectory } from "../io/run/reader.js";
import { readFit } from "../platform/node/saved-run.js";
import { requireReplaceable, writeReport } from "../platform/node/write-report.js";
import { formatCount } from "../support/format-text.js";
import type { CommandHandler } from "./commands.js";
import { parseProbabilities, parseVariables } from "./options.js";

/** The manifest is untrusted and reports are shared, so a program path that leads outside `directory` is not read. */
function readRunProgram(directory: string): { title: string; source?: string } {
  const { main } = readManifest(directory).program;
  const path = join(directory, main);
  const isInside = existsSync(path) && realpathSync(path).startsWith(realpathSync(directory) + sep);
  return { title: basename(main), source: isInside ? readText(path) : undefined };
}

export const runCommand: CommandHandler = async (paths, options) => {
  const [first] = paths;
  const variables = parseVariables(options);
  const probabilities = parseProbabilities(options);
  const logLikelihoods = parseVariables({ variable: options["log-lik"] });
  const path = options.output ?? (isDirectory(first) ? join(first, "report.html") : "report.html");
  requireReplaceable(path);
  const fit = await readFit(paths, { variables: [...(variables ?? []), ...(logLikelihoods ?? ["log_lik"])] });
  const program = isDirectory(first) ? readRunProgram(first) : { title: basename(first) };
  const warnings = await writeReport(fit, path, { ...program, variables, probabilities, logLikelihoods });
  console.log(path);
  if (warnings.length > 0) console.error(`The report has ${formatCount(warnings.length, "warning")}.`);
  return true;
};
