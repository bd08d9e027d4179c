// The summary and the warnings that "stants MODEL.stan sample" prints after CmdStan's log.
import { createSamplerFit } from "../../inference/mcmc/run/sample.js";
import type { RunOutcome } from "../../inference/mcmc/run/scheduler.js";
import type { Settings } from "../../inference/mcmc/settings.js";
import { readFit } from "../../platform/node/saved-run.js";
import { createFailedChainWarning } from "../../posterior/diagnostics/failed-chain.js";
import { formatWarmupRejections } from "../../posterior/diagnostics/failures.js";
import { formatReparameterizationNote } from "../../posterior/diagnostics/reparameterization-note.js";
import { formatCount, formatList } from "../../support/format-text.js";
import { printNotes, printSummary, printWarnings } from "../output.js";
import { isStream } from "./output-files.js";

/** If `outcome` has no draws, they are read from `sources`: a run directory or CSVs. */
export async function printSamplerSummary(
  settings: Settings,
  outcome: RunOutcome,
  sources: readonly string[],
  outputs: readonly string[],
): Promise<void> {
  const { results, failures } = outcome;
  const isReadable = settings.draws > 0 && !sources.some(isStream);
  const fit =
    createSamplerFit(settings, outcome) ?? (isReadable ? await readFit(sources, { variables: [] }) : undefined);
  if (fit && settings.draws > 0) printSummary(fit.summary(), false, {});
  const reparameterizationNote = formatReparameterizationNote(results.map(({ statistics }) => statistics));
  // A summary has the note only if its fit has the chains' reports.
  if (reparameterizationNote && !(settings.draws > 0 && fit?.reports.length)) printNotes([reparameterizationNote]);
  if (!fit?.reports.length)
    printWarnings(failures.map(({ chain, error }) => createFailedChainWarning(chain, error.message)));
  const note = formatWarmupRejections(results.map(({ statistics }) => statistics));
  if (note) console.error(`\n${note}`);
  const size = `${formatCount(results.length, "chain")} of ${formatCount(settings.draws, "draw")}`;
  console.error(`\nSaved in ${formatList(outputs)}: ${size}, with seed ${settings.seed}.`);
}
