// CmdStan's protocol, for "stants MODEL.stan ARGUMENTS" (the direct form) and for a built model. It parses the
// arguments, echoes them, runs one of methods/, and moves the files into place.
import { parse } from "node:path";
import { StantsError } from "../../support/errors.js";
import { formatList } from "../../support/format-text.js";
import { FLAGS } from "../catalog/flags.js";
import { formatInfo } from "../cmdstan-version.js";
import type { BuiltModel } from "../load-model.js";
import { parseOptions, UsageError, type Options } from "../options.js";
import { formatArgumentLines, formatConfigurationJson } from "./configuration.js";
import { joinLines, printException } from "./exception.js";
import { formatHelp } from "./help.js";
import { MethodRun, type MethodHandler } from "./method-run.js";
import { isStream } from "./output-files.js";
import { parseArguments } from "./parse.js";
import type { MethodName } from "./tree.js";

const METHOD_LOADERS: Readonly<Record<MethodName, () => Promise<{ runMethod: MethodHandler }>>> = {
  sample: () => import("./methods/sample.js"),
  optimize: () => import("./methods/optimize.js"),
  variational: () => import("./methods/variational.js"),
  diagnose: () => import("./methods/diagnose.js"),
  generate_quantities: () => import("./methods/generate-quantities.js"),
  pathfinder: () => import("./methods/pathfinder.js"),
  log_prob: () => import("./methods/log-prob.js"),
  laplace: () => import("./methods/laplace.js"),
};

/** Undefined unless the configuration is to be saved. It is named after the first chain's CSV, without its number. */
function getConfigurationPath(run: MethodRun): string | undefined {
  if (!run.globalArgs.getBoolean("output save_cmdstan_config")) return undefined;
  const output = run.globalArgs.getText("output file");
  const hasList = run.args.isGiven("num_chains") && run.args.getNumber("num_chains") > 1;
  const [path] = run.listPaths(hasList ? output.split(",")[0] : output, { tag: "_config", extension: ".json" });
  return isStream(path) ? undefined : path;
}

async function executeMethod(run: MethodRun): Promise<boolean> {
  const { files, globalArgs } = run;
  // cmdstanr shows a run's output from the first blank line after "refresh =".
  run.log(`${formatArgumentLines(globalArgs).join("\n")}\n`);
  const configurationPath = getConfigurationPath(run);
  if (configurationPath) files.reserve([configurationPath]);
  const { runMethod } = await METHOD_LOADERS[run.method]();
  try {
    const succeeded = await runMethod(run);
    if (configurationPath) files.writeText(configurationPath, formatConfigurationJson(globalArgs, run.provenance));
    files.commit();
    return succeeded;
  } catch (error) {
    if (!(error instanceof StantsError)) throw error;
    error.message = error.message.replace("--data FILE", '"data file=FILE"');
    const stagedPaths = files.listStagedPaths();
    if (stagedPaths.length > 0) error.message += `\nThis run's output is in ${formatList(stagedPaths)}.`;
    throw error;
  }
}

async function runWords(program: string, words: string[], flags: Options): Promise<boolean> {
  const { builtModel } = flags;
  const commandLine = parseArguments(words);
  if (commandLine.kind === "run") return executeMethod(new MethodRun(program, commandLine.values, flags));
  if (commandLine.kind === "info") console.log(formatInfo(builtModel?.hasThreads ?? true));
  else {
    const command = builtModel ? `./${parse(program).name}` : `stants ${program}`;
    const flagUsage = builtModel ? "" : " [--include-path DIR] [--encoding LABEL]";
    console.log(formatHelp(command, flagUsage, commandLine.isRecursive, commandLine.subject));
  }
  return true;
}

function runDirectForm(program: string, args: string[]): Promise<boolean> {
  if (args.includes("--help") || args.includes("-h")) return runWords(program, ["help-all"], {});
  const commandFlag = args.find((word) => /^-(?!I|-include-path|-encoding)/.test(word));
  if (commandFlag)
    throw new UsageError(
      `With ${commandFlag}, the command comes first, as in "stants sample ${program} ${commandFlag} ...".`,
    );
  const { paths, options } = parseOptions(args, { "include-path": FLAGS["include-path"], encoding: FLAGS.encoding });
  return runWords(program, paths, options);
}

/** As CmdStan does, it reports every error with exit code 1, in words that the clients look for. */
async function runExecutable(program: string, args: string[], builtModel: BuiltModel): Promise<boolean> {
  try {
    if (args.length > 0) return await runWords(program, args, { builtModel });
    await runWords(program, ["help"], { builtModel });
  } catch (error) {
    if (error instanceof UsageError) console.error(`Error in the arguments: ${joinLines(error.message)}`);
    else if (error instanceof StantsError) printException(error);
    else throw error;
  }
  return false;
}

/** With `builtModel`, `program` is only a label. Resolves to true if the run succeeded. */
export async function runCmdStanStyle(program: string, args: string[], builtModel?: BuiltModel): Promise<boolean> {
  return builtModel ? runExecutable(program, args, builtModel) : runDirectForm(program, args);
}
