// Adaptive quadrature on any interval, on the log scale. docs/quadrature.md describes the method and its limits.

import { Rejection } from "../../support/errors.js";
import { IntegrandForm } from "../../support/numerics/signals.js";
import { DEFAULT_RELATIVE_TOLERANCE, MIN_QUADRATURE_TOLERANCE } from "../../support/numerics/solver-defaults.js";
import { checkNonNegative, checkNotNaN } from "../formulas/checks.js";
import { checkDomain } from "../intrinsics.js";
import type { BatchIntegrand, Integrand, IntegrandEvaluator } from "./evaluator.js";
import { LAST_INDEX, WEIGHTS } from "./gauss-kronrod.js";
import { GaussianRule, NODE_SPACING } from "./gaussian.js";
import type { FeatureLocator } from "./locator.js";
import { Refiner } from "./refiner.js";

export type { Integrand };

const NO_BREAKPOINTS: readonly number[] = [];

/** Receives an integral, whose value is factor * exp(exponent). An instance can be reused without allocating. */
export class Integral {
  factor = NaN;
  /** 0 if the integrand's exponent is 0 at every sample, unless the integral is close to overflow. */
  exponent = NaN;
  /** Triples of x, xc and weight. The integral is the sum of the weights times the integrand there. */
  nodes = new Float64Array(0);
  nodeCount = 0;
  /** The values of x at which the integrand may have a step. Like `nodes`, it is set only with `keepsNodes`. */
  breakpoints = NO_BREAKPOINTS;

  constructor(readonly keepsNodes = false) {}

  addNode(x: number, xc: number, weight: number): void {
    const index = 3 * this.nodeCount++;
    if (index === this.nodes.length) {
      const previous = this.nodes;
      this.nodes = new Float64Array(2 * index + 300);
      this.nodes.set(previous);
    }
    this.nodes[index] = x;
    this.nodes[index + 1] = xc;
    this.nodes[index + 2] = weight;
  }
}

/** What the compiler may generate besides the integrand. */
export interface CompiledForms {
  readonly batch?: BatchIntegrand;
  /** Present if the integrand has signals. */
  readonly createLocator?: (evaluator: IntegrandEvaluator) => FeatureLocator;
}

/** One for each level of nested integrals. */
const workspaces: { refiner: Refiner; gaussian: GaussianRule }[] = [];
let nestingDepth = 0;

/**
 * Integrates until the estimated error is within `absoluteTolerance`, or `relativeTolerance` times the integral of the
 * absolute value. Throws a Rejection if it cannot. `result` is written last, so a nested integral may use the same one.
 * `form` comes from the compiler's analysis of the integrand.
 */
export function integrate(
  integrand: Integrand,
  lower: number,
  upper: number,
  relativeTolerance = DEFAULT_RELATIVE_TOLERANCE,
  absoluteTolerance = 0,
  result = new Integral(),
  form: IntegrandForm = IntegrandForm.opaque,
  { batch, createLocator }: CompiledForms = {},
): Integral {
  checkNotNaN("lower limit", lower);
  checkNotNaN("upper limit", upper);
  if (lower > upper) {
    const reason = "lower limit must be at most the upper limit";
    throw new Rejection(`lower limit is ${lower}, but must be at most the upper limit, ${upper}`, reason);
  }
  checkNonNegative("absolute tolerance", absoluteTolerance);
  const isToleranceValid = relativeTolerance > 0 || (relativeTolerance === 0 && absoluteTolerance > 0);
  checkDomain(isToleranceValid, "relative tolerance", relativeTolerance, "positive");
  if (lower === upper) {
    result.factor = result.exponent = result.nodeCount = 0;
    result.breakpoints = NO_BREAKPOINTS;
    return result;
  }

  if (nestingDepth === workspaces.length) {
    const refiner = new Refiner();
    workspaces.push({ refiner, gaussian: new GaussianRule(refiner.mesh.evaluator) });
  }
  const { refiner, gaussian } = workspaces[nestingDepth];
  const { evaluator } = refiner.mesh;
  evaluator.integrand = integrand;
  evaluator.batch = batch;
  evaluator.lower = lower;
  evaluator.upper = upper;
  const tolerance = Math.max(relativeTolerance, MIN_QUADRATURE_TOLERANCE);
  const locator = createLocator?.(evaluator);
  const isOpaque = form === IntegrandForm.opaque;
  let isClosedForm: boolean;
  nestingDepth++;
  try {
    isClosedForm = form === IntegrandForm.gaussian && gaussian.tryIntegrate(tolerance);
    locator?.scanRange(isOpaque);
    if (!isClosedForm) refiner.refineMesh(tolerance, absoluteTolerance, isOpaque, locator, result.keepsNodes);
  } finally {
    nestingDepth--;
  }
  result.factor = isClosedForm ? gaussian.value : refiner.value;
  result.exponent = isClosedForm ? gaussian.logHeight : refiner.shift;
  result.nodeCount = 0;
  result.breakpoints = NO_BREAKPOINTS;
  if (result.keepsNodes) {
    if (!isClosedForm) result.breakpoints = refiner.sampledSteps.concat(locator?.breakpoints ?? []);
    if (isClosedForm) addGaussianNodes(gaussian, evaluator, result);
    else addPanelNodes(refiner, result);
  }
  return result;
}

function addGaussianNodes(gaussian: GaussianRule, evaluator: IntegrandEvaluator, result: Integral): void {
  const { center, width, maxNodeIndex } = gaussian;
  const step = NODE_SPACING * width;
  for (let k = -maxNodeIndex; k <= maxNodeIndex; k++)
    result.addNode(center + k * step, evaluator.getComplement(0, center + k * step), step);
}

function addPanelNodes({ mesh, mass }: Refiner, result: Integral): void {
  for (let index = 0; index < mesh.panelCount; index++) {
    const panel = mesh.panels[index];
    // A factor of zero may still have a derivative, as that of theta * g(x) has at theta = 0.
    if (panel.mass * panel.scale < 1e-30 * mass && !panel.factors.includes(0)) continue;
    const { base, offsets } = panel;
    for (let j = 1; j < LAST_INDEX; j++)
      result.addNode(
        base + offsets[j],
        mesh.evaluator.getComplement(base, offsets[j]),
        WEIGHTS[j] * panel.getJacobian(j),
      );
  }
}
