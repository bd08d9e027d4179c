// Runs a model's chains on a host, and creates a `Fit` from their results.
import { createFailedChainWarning } from "../../../posterior/diagnostics/failed-chain.js";
import { describeRunStructure, type RunStructure } from "../../../posterior/diagnostics/run-structure.js";
import { attachDataOrigin, getModelOrigin } from "../../../posterior/draws/data-origin.js";
import { Draws } from "../../../posterior/draws/draws.js";
import {
  getParameterNames,
  getRowColumns,
  getSamplerColumns,
  selectRecomputedVariables,
} from "../../../posterior/draws/output-rows.js";
import { getLatentDynamicsColumns } from "../../../posterior/draws/latent-dynamics.js";
import { RecomputedChain } from "../../../posterior/draws/recomputed-chain.js";
import { Fit } from "../../../posterior/fit.js";
import { createMismatchWarnings } from "../../../posterior/miscompilation.js";
import { selectColumnsExcluding } from "../../../runtime/column-names.js";
import type { Model } from "../../../runtime/model.js";
import { sumTimings, type ProfileTiming } from "../../../runtime/profile/timing.js";
import { StantsError } from "../../../support/errors.js";
import { formatList } from "../../../support/format-text.js";
import type { ChainResult } from "../chain-output.js";
import { resolveSampleOptions, type SampleOptions, type Settings } from "../settings.js";
import { usesReparameterization } from "../settings-queries.js";
import { runChains, type Host, type RunOutcome } from "./scheduler.js";

/** A run was stopped by its signal, whose reason is the `cause`. */
export class AbortError extends StantsError {
  override name = "AbortError";

  /** `fit` has the draws so far, if any chain had finished warmup. */
  constructor(
    readonly fit: Fit | undefined,
    cause: unknown,
  ) {
    super("Sampling was stopped.", { cause });
  }
}

export const sumChainProfiles = ({ results }: RunOutcome): ProfileTiming[] =>
  sumTimings(results.flatMap(({ profiles = [] }) => profiles));

/** `drawCounts` has the number of draws of each of `results`. */
function createDynamicsFit(
  model: Model,
  settings: Settings,
  results: readonly ChainResult[],
  drawCounts: number[],
): Fit {
  const columns = getLatentDynamicsColumns(model, settings);
  const layout = { columns, storedColumns: Int32Array.from(columns.keys()) };
  const sliceRows = (getBounds: (firstDraw: number) => number[]): Draws => {
    const chains = results.map(({ dynamics }, k) => {
      const stored = dynamics!.subarray(...getBounds(dynamics!.length - drawCounts[k] * columns.length));
      // Every column is stored, so none is replayed.
      return { stored, drawCount: stored.length / columns.length, replay() {} };
    });
    return new Draws(layout, chains);
  };
  const { seed, maxTreedepth, adaptDelta, saveWarmup } = settings;
  const chainStatistics = results.map(({ statistics }) => ({ ...statistics, generatedFailures: [] }));
  const warmup = saveWarmup ? sliceRows((firstDraw) => [0, firstDraw]) : undefined;
  const metadata = { seed, maxTreedepth, adaptDelta, largeVariables: [], chainStatistics, warnings: [], warmup };
  return new Fit(
    sliceRows((firstDraw) => [firstDraw]),
    metadata,
  );
}

/** Undefined if no chain has a draw or has finished. */
export function createSamplerFit<Name extends string>(settings: Settings, outcome: RunOutcome): Fit<Name> | undefined {
  const { model } = outcome;
  const results = outcome.results.filter(({ stored, isFinished }) => stored.length > 0 || isFinished);
  if (results.length === 0) return undefined;
  const { seed, maxTreedepth, adaptDelta } = settings;
  const recomputed = selectRecomputedVariables(model, settings);
  const columns = getRowColumns(model, settings);
  const samplerColumnCount = getSamplerColumns(settings).length;
  const storedColumns = selectColumnsExcluding(columns, recomputed);
  const columnCount = storedColumns.length;
  const chains = results.map(
    ({ stored, positions, statistics: { chain } }) =>
      new RecomputedChain(stored, { model, seed, chain, positions, samplerColumnCount }, columnCount),
  );
  const warmupChains = results.map(({ storedWarmup: stored }) => ({
    stored,
    drawCount: stored.length / columnCount,
    replay(): never {
      throw new StantsError(`Saved warmup leaves out the large variables: ${formatList(recomputed)}.`);
    },
  }));

  const warnings = outcome.failures.map(({ chain, error }) => createFailedChainWarning(chain, error.message));
  warnings.push(...createMismatchWarnings(model.mismatch));
  if (outcome.aborted) {
    const drawCounts = formatList(chains.map(({ drawCount }) => drawCount));
    warnings.push({ code: "interrupted", message: `The run was stopped. Its chains have ${drawCounts} draws.` });
  }
  if (outcome.workerFailure !== undefined)
    warnings.push({
      code: "threads",
      message: `A worker thread could not start, so the run took longer; its draws are the same. ${outcome.workerFailure}`,
    });
  let structure: RunStructure | undefined;
  const metadata = {
    seed,
    maxTreedepth,
    adaptDelta,
    parameters: getParameterNames(model),
    getStructure: () => (structure ??= describeRunStructure(model, usesReparameterization(settings))),
    largeVariables: recomputed,
    chainStatistics: results.map(({ statistics }) => statistics),
    profiles: sumChainProfiles(outcome),
    warnings,
    warmup: settings.saveWarmup ? new Draws({ columns, storedColumns }, warmupChains) : undefined,
  };
  const drawCounts = chains.map(({ drawCount }) => drawCount);
  const latentDynamics = results[0].dynamics && createDynamicsFit(model, settings, results, drawCounts);
  const fit = new Fit<Name>(new Draws({ columns, storedColumns }, chains), metadata, latentDynamics);
  return attachDataOrigin(fit, getModelOrigin(model));
}

export async function sampleOnHost<Name extends string>(
  host: Host,
  model: Model<Name>,
  options: SampleOptions,
): Promise<Fit<Name>> {
  if (typeof model?.gradient !== "function")
    throw new StantsError("sample needs a model: a program with its data, as program.bind(data) returns.");
  const settings = resolveSampleOptions(options);
  const outcome = await runChains(host, { model, settings, storage: undefined }, options);
  const fit = createSamplerFit<Name>(settings, outcome);
  if (outcome.aborted) throw new AbortError(fit, options.signal?.reason);
  if (!fit) throw outcome.failures[0].error;
  return fit;
}
