// Selects the point from which a chain with random initial values starts the default warmup.
//
// By default the chain continues a pilot from its random point, as in Stan's warmup, so that chains spread over the
// modes and R-hat detects them. It starts elsewhere only if that pilot's region has negligible mass relative to
// another. Relocation hides modes from R-hat, so the search's findings are returned for the fit's warnings. Everything
// here depends on the chain's own random stream alone.
import type { Rng } from "../../../math/random/rng.js";
import type { AlternativeMode, ModeSearchReport } from "../../../posterior/draws/chain-statistics.js";
import type { Model } from "../../../runtime/model.js";
import { EvaluationError } from "../../../support/errors.js";
import { tryInitializePoint } from "../../density/initial-point.js";
import type { LogDensity } from "../../density/log-density.js";
import { createPoint } from "../../density/point.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { areEquivalent, countInequivalentModes, ModeSearch, type Candidate, type LocalMode } from "./mode-search.js";
import { getLogDensityTolerance, Pilot } from "./pilot.js";
import { areSeparated, findSeparatingRange } from "./separation.js";

const MIN_RUNS = 4;
/** Later runs start within twice `initRadius`, as does every second run once there are several modes. */
const MAX_RUNS_WITHIN_RADIUS = 8;
/** No further L-BFGS run starts once either limit is reached. */
interface SearchBudget {
  readonly maxRuns: number;
  readonly maxGradients: number;
}
const UNIMODAL_BUDGET: SearchBudget = { maxRuns: 14, maxGradients: 300 };
/** With several modes the budget grows with their number, so the search ends when new ones become rare. */
const BUDGET_PER_MODE: SearchBudget = { maxRuns: 10, maxGradients: 400 };
const MAX_BUDGETED_MODES = 20;

const SHORT_PILOT_ITERATIONS = 17;
/** A pilot's region is another mode only if it is still separated from the chain's after each of these iterations. */
const LONG_PILOT_ITERATIONS = [24, 34, 48, 68];
const MAX_PILOTED_MODES = 3;
const SCREENED_POINT_COUNT = 16;
/** A mode with under 1% of the mass of the chain's is not reported. */
const MAX_REPORTED_DEFICIT = Math.log(100);

/** The log-mass deficit beyond which a region is negligible. The error of the estimates grows with `dimension`. */
const getNegligibleDeficit = (dimension: number): number => 10 + dimension;
/** The corresponding deficit between long pilots, whose estimates have less noise. */
const getVerifiedDeficit = (dimension: number): number => MAX_REPORTED_DEFICIT + dimension;

function getSearchBudget(modes: readonly LocalMode[]): SearchBudget {
  if (modes.length < 2) return UNIMODAL_BUDGET;
  const factor = Math.min(Math.max(2, countInequivalentModes(modes)), MAX_BUDGETED_MODES);
  return { maxRuns: factor * BUDGET_PER_MODE.maxRuns, maxGradients: factor * BUDGET_PER_MODE.maxGradients };
}

/** Runs L-BFGS from `firstStart`, and then from random points. */
function searchModes(density: LogDensity, firstStart: Float64Array, rng: Rng, radius: number): ModeSearch {
  const initialEvaluations = density.gradientCount;
  const search = new ModeSearch(density, rng);
  const start = createPoint(firstStart.length);
  search.addRun(firstStart);
  for (let runCount = 1; ; runCount++) {
    const { maxRuns, maxGradients } = getSearchBudget(search.modes);
    const isExhausted = runCount >= maxRuns || density.gradientCount - initialEvaluations >= maxGradients;
    if (runCount >= MIN_RUNS && isExhausted) return search;
    const isWidened = search.modes.length > 1 ? runCount % 2 === 1 : runCount >= MAX_RUNS_WITHIN_RADIUS;
    const radiusFactor = isWidened ? 2 : 1;
    try {
      if (tryInitializePoint(start, density, rng, radiusFactor * radius)) search.addRun(start.position);
    } catch (error) {
      // `radius` may have been chosen to exclude the points at which the program fails.
      if (radiusFactor === 1 || !(error instanceof EvaluationError)) throw error;
    }
  }
}

/**
 * Looks for a wide mode whose maximum lies under a narrow one, so that no optimiser finds it. Among random points with
 * a log density below `maxLogDensity`, returns the one with the most mass, taking 1 / |gradient| as its scales.
 */
function screenRandomPoints(
  density: LogDensity,
  rng: Rng,
  radius: number,
  maxLogDensity: number,
): Candidate | undefined {
  const point = createPoint(density.model.dimension);
  let best: Candidate | undefined;
  for (let k = 0; k < SCREENED_POINT_COUNT; k++) {
    if (!tryInitializePoint(point, density, rng, radius) || point.logDensity >= maxLogDensity) continue;
    const logMass = point.gradient.reduce((sum, partial) => sum - Math.log(Math.abs(partial) || 1), point.logDensity);
    if (logMass > (best?.logMass ?? -Infinity)) best = { position: point.position.slice(), logMass };
  }
  return best;
}

/**
 * Returns the first of `candidates` within `maxDeficit` of the highest log mass. Always taking the best would hide
 * modes from R-hat.
 */
function selectFirstViable<T extends Candidate>(candidates: readonly T[], maxDeficit: number): T {
  const minLogMass = Math.max(...candidates.map(({ logMass, lowerLogMass = logMass }) => lowerLogMass)) - maxDeficit;
  return candidates.find(({ logMass }) => logMass >= minLogMass) ?? candidates[0];
}

/** Returns `reference`, followed by the `pilots` that stay separated from it and from each other in longer runs. */
function findDistinctPilots(density: LogDensity, reference: Pilot, pilots: readonly Pilot[]): Pilot[] {
  const distinctPilots = [reference];
  const isDistinct = (pilot: Pilot): boolean =>
    distinctPilots.every((other) => areSeparated(density, pilot.draws, other.draws));
  for (const pilot of pilots) {
    if (pilot === reference || pilot.logMass < reference.lowerLogMass - getNegligibleDeficit(density.model.dimension))
      continue;
    const staysDistinct = (iteration: number): boolean => {
      reference.runUntil(iteration);
      return isDistinct(pilot.runUntil(iteration));
    };
    if (isDistinct(pilot) && LONG_PILOT_ITERATIONS.every(staysDistinct)) distinctPilots.push(pilot);
  }
  return distinctPilots;
}

function describeAlternatives(model: Model, selected: Pilot, pilots: readonly Pilot[]): AlternativeMode[] {
  return pilots.flatMap((pilot) => {
    const logMassRatio = pilot.getLogMassRatio(selected);
    const isReported = pilot !== selected && logMassRatio >= -MAX_REPORTED_DEFICIT && logMassRatio < Infinity;
    const range = isReported && findSeparatingRange(model, pilot.draws, selected.draws);
    return range ? [{ ...range, logMassRatio }] : [];
  });
}

/** Moves `kernel` from its random point to the chain's initial point. Overwrites its metric. */
export function selectInitialPoint(kernel: HamiltonianKernel, rng: Rng, settings: Settings): ModeSearchReport {
  const { density } = kernel;
  const { model } = density;
  const { dimension } = model;
  const negligibleDeficit = getNegligibleDeficit(dimension);
  const runPilot = (position: Float64Array, mode?: LocalMode): Pilot => {
    const pilot = new Pilot(position, kernel, settings);
    pilot.mode = mode;
    return pilot.runUntil(SHORT_PILOT_ITERATIONS);
  };

  const ownPilot = runPilot(kernel.current.position);
  const { runs, modes } = searchModes(density, ownPilot.position, rng, settings.initRadius);
  modes.sort((a, b) => b.logMass - a.logMass);
  ownPilot.mode = runs[0].mode;

  // An optimiser's log mass can be far too high, so it only decides where pilots run.
  const pilots = [ownPilot];
  const proposal = selectFirstViable([ownPilot, ...runs], negligibleDeficit);
  if (proposal !== ownPilot) pilots.push(runPilot(proposal.position, proposal.mode));
  const bestPilot = selectFirstViable(pilots, negligibleDeficit);

  const minLogMass = bestPilot.lowerLogMass - negligibleDeficit;
  const otherModes = modes.filter((mode) => mode !== bestPilot.mode);
  if (bestPilot.mode && bestPilot.isFarBelow(bestPilot.mode)) otherModes.unshift(bestPilot.mode);
  const viableModes = otherModes.filter(({ logMass }) => logMass >= minLogMass);
  for (const mode of viableModes.slice(0, MAX_PILOTED_MODES)) pilots.push(runPilot(mode.position, mode));
  const maxLogDensity = bestPilot.meanLogDensity - getLogDensityTolerance(dimension);
  const screened = bestPilot.mode && screenRandomPoints(density, rng, settings.initRadius, maxLogDensity);
  if (screened && screened.logMass >= minLogMass) pilots.push(runPilot(screened.position));

  const distinctPilots = findDistinctPilots(density, selectFirstViable(pilots, negligibleDeficit), pilots);
  const selected = selectFirstViable(distinctPilots, getVerifiedDeficit(dimension));
  kernel.setPosition(selected.position);
  return {
    modeCount: countInequivalentModes(modes),
    convergedRunCount: runs.filter(({ mode }) => mode).length,
    bestModeRunCount: runs.filter(({ mode }) => mode && areEquivalent(mode, modes[0])).length,
    alternativeModes: describeAlternatives(model, selected, distinctPilots),
  };
}
