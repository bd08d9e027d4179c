// Stan's heuristic for an initial step size, and the rounding of a tuned one.
import { AdaptationError } from "../adaptation-error.js";
import { throwImproperPosterior } from "../improper-posterior.js";
import type { HamiltonianKernel } from "../transition-kernel.js";

const SEARCH_ACCEPTANCE = 0.8;
/** Stan's limit is 1e7, which misreports a proper posterior with a scale of 1e9 as improper. */
const MAX_STEP_SIZE = 1e50;

/** Doubles or halves `stepSize` until the acceptance of one step from the current point crosses 0.8. */
export function searchStepSize(stepSize: number, kernel: HamiltonianKernel): number {
  const isAccepted = (): boolean => kernel.tryStep(stepSize) > Math.log(SEARCH_ACCEPTANCE);
  const isIncreasing = isAccepted();
  while (isAccepted() === isIncreasing) {
    stepSize *= isIncreasing ? 2 : 0.5;
    if (stepSize > MAX_STEP_SIZE) throwImproperPosterior(kernel, "the density stays flat over steps of any size");
    if (stepSize === 0)
      throw new AdaptationError("No step size is small enough to follow the posterior. Check that it is continuous.");
  }
  return stepSize;
}

// In a normal posterior's own metric, n steps make a U-turn if the step size exceeds 2 sin(π / 2n). A slightly shorter
// step takes 2n + 1, which return almost to the start.
const U_TURN_STEP_SIZES = [3, 7].map((stepCount) => 2 * Math.sin(Math.PI / (2 * stepCount)));
/** The range of a rounded step size, relative to one of `U_TURN_STEP_SIZES`. */
const [MIN_MARGIN, MAX_MARGIN] = [1.08, 1.15];
/** From a mean acceptance of 0.8, this factor gives about 0.7. */
const MAX_ROUNDING_FACTOR = 1.25;

/** Returns `stepSize`, or a slightly longer one that halves the steps of a normal posterior's trajectories. */
export function roundUpStepSize(stepSize: number): number {
  const maxStepSize = MAX_ROUNDING_FACTOR * stepSize;
  const uTurnStepSize = U_TURN_STEP_SIZES.find((size) => MIN_MARGIN * size <= maxStepSize) ?? 0;
  return Math.max(stepSize, Math.min(maxStepSize, MAX_MARGIN * uTurnStepSize));
}
