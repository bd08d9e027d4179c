// What a built model reports of its chains. The clients start a process for each chain, and compute R-hat, ESS,
// divergences, tree depths and E-BFMI themselves, over all chains. So only what they cannot find in the CSVs is reported.
import type { RunOutcome } from "../../inference/mcmc/run/scheduler.js";
import type { Settings } from "../../inference/mcmc/settings.js";
import { formatReparameterizationNote } from "../../posterior/diagnostics/reparameterization-note.js";
import type { Warning } from "../../posterior/diagnostics/warning.js";
import { FailureCounter, type FailureCount } from "../../posterior/draws/failure-counter.js";
import { getParameterNames } from "../../posterior/draws/output-rows.js";
import { createMismatchWarnings } from "../../posterior/miscompilation.js";
import { getVariableName, isSamplerColumn } from "../../runtime/column-names.js";
import { formatCount } from "../../support/format-text.js";
import { joinLines, printException } from "./exception.js";
import type { MethodRun } from "./method-run.js";
import { isStream } from "./output-files.js";

const MAX_LISTED_CAUSES = 5;

const mergeCauses = (failures: readonly FailureCount[]): FailureCount[] =>
  new FailureCounter(failures).drain().slice(0, MAX_LISTED_CAUSES);

/** CmdStan prints every rejection. Here each cause is printed once, with its count. */
function printRejections(failures: readonly FailureCount[], phase: string): void {
  for (const { example, count } of mergeCauses(failures))
    console.error(
      `Informational Message: The program rejected ${formatCount(count, "proposal")} ${phase}:\nException: ${joinLines(example)}\n`,
    );
}

export function printGeneratedFailures(run: MethodRun, failures: readonly FailureCount[]): void {
  for (const { example, count } of mergeCauses(failures))
    run.log(`Exception: ${joinLines(example)}. The generated quantities are NaN in ${formatCount(count, "draw")}.`);
}

/** The draws are read back from `paths`, and only if a chain's search for its initial point found several modes. */
async function findModeWarnings(
  { model, results }: RunOutcome,
  settings: Settings,
  paths: string[],
): Promise<Warning[]> {
  const chainStatistics = results.map(({ statistics }) => statistics);
  const hasSeveralModes = chainStatistics.some(
    ({ modeSearch }) => modeSearch && (modeSearch.modeCount > 1 || modeSearch.alternativeModes.length > 0),
  );
  if (!hasSeveralModes || settings.draws === 0 || paths.some(isStream)) return [];
  const [{ DrawsCsv }, { getTransitionWarnings }, { readDraws }] = await Promise.all([
    import("../../io/run/draws-csv.js"),
    import("../../posterior/diagnostics/transitions.js"),
    import("./saved-draws.js"),
  ]);
  const parameters = getParameterNames(model);
  const draws = readDraws(
    paths.map((path) => new DrawsCsv(path)),
    (column) => isSamplerColumn(column) || parameters.includes(getVariableName(column)),
  );
  const metadata = { ...settings, warmup: undefined, parameters, largeVariables: [], chainStatistics, warnings: [] };
  const chainNumbers = chainStatistics.map(({ chain }) => chain);
  return [...getTransitionWarnings(draws, metadata, chainNumbers)].flatMap((warning) => {
    if (warning.code === "unvisited-mode" && settings.chains === 1)
      return {
        ...warning,
        message: `${warning.message} This concerns one chain: if another is in that mode, R-hat shows it.`,
      };
    return ["unvisited-mode", "many-modes", "unbounded-scale"].includes(warning.code) ? warning : [];
  });
}

/** `paths` has the CSV of each of `outcome.results`. */
export async function printChainMessages(
  run: MethodRun,
  outcome: RunOutcome,
  settings: Settings,
  paths: string[],
): Promise<void> {
  const chainStatistics = outcome.results.map(({ statistics }) => statistics);
  printRejections(
    chainStatistics.flatMap(({ warmupRejections }) => warmupRejections),
    "in warmup, which is harmless",
  );
  printRejections(
    chainStatistics.flatMap(({ samplingRejections }) => samplingRejections),
    "after warmup, which can cause divergences",
  );
  printGeneratedFailures(
    run,
    chainStatistics.flatMap(({ generatedFailures }) => generatedFailures),
  );
  // refresh=0 asks for no progress output. cmdstanr shows the line, and cmdstanpy keeps it in the chain's log.
  const note = run.refresh > 0 && formatReparameterizationNote(chainStatistics);
  if (note) run.log(note);
  run.warn([...createMismatchWarnings(outcome.model.mismatch), ...(await findModeWarnings(outcome, settings, paths))]);
  for (const { chain, error } of outcome.failures) printException(error, `In chain ${chain}: `);
}
