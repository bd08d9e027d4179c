// The operation count of one leapfrog step with a diagonal metric: the gradient, and the sampler's overhead.
import type { LogDensity } from "../../density/log-density.js";

const STEP_COST = 1200;
const STEP_COST_PER_DIMENSION = 60;

export const getStepCost = ({ gradientCost, model }: LogDensity): number =>
  gradientCost + STEP_COST + STEP_COST_PER_DIMENSION * model.dimension;
