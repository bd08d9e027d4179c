// Selects the form of a family's shifts and scales, by a penalised likelihood ratio against a linear shift.
import { getShiftBasisSize } from "./basis.js";
import type { Family } from "./family.js";
import { fitFamily, type FamilyFit, type Form } from "./fit-family.js";
import type { TriangularSpec } from "./triangular-map.js";

/** One knot gives a quadratic. */
const KNOT_COUNTS = [1, 4, 8];
// The penalty for each coefficient: in comparing forms, and in the parent's statistic.
const PARAMETER_PENALTY = 4;
const PARENT_PENALTY = 2;
/** Added to each Fisher divergence, since reducing one that is already small gains nothing. */
const DIVERGENCE_FLOOR = 0.05;
/** A child with more left lies on a narrow ridge with other coordinates, which the map could bend. */
const MAX_CHILD_DIVERGENCE = 50;

export interface SelectedForm {
  readonly spec: TriangularSpec;
  /** The penalised likelihood-ratio statistic of the parent's gradient alone, which is the hardest to overfit. */
  readonly significance: number;
  /** The log of the marginal standard deviation over the conditional one, summed over the parent and the worst child. */
  readonly logScaleRatio: number;
  /** Its reduction from that with a linear shift, which a dense metric achieves without a map. */
  readonly gain: number;
}

/** Spaces them evenly over all but the outermost draws. */
function createKnots(positions: Float64Array, count: number): Float64Array {
  const sorted = positions.toSorted();
  const [first, last] = [sorted[1], sorted[sorted.length - 2]];
  return Float64Array.from({ length: count }, (_, j) => first + ((last - first) * j) / Math.max(1, count - 1));
}

const getLogScaleRatio = ({ parentDivergence, childDivergences }: FamilyFit): number =>
  Math.log1p(parentDivergence / 2) + Math.log1p(Math.max(...childDivergences) / 2);

function createSpec({ layout, parent, children }: Family, { knots, coefficients }: FamilyFit): TriangularSpec {
  return {
    parent: layout.parent,
    shear: layout.shear,
    center: parent.center,
    width: parent.width,
    knots,
    children: Int32Array.from(children, ({ coordinate }) => coordinate),
    coefficients: children.map(({ center, width }, j) =>
      coefficients[j].map((value, b) =>
        b === 0 ? center + width * value : b < getShiftBasisSize(knots) ? width * value : value,
      ),
    ),
  };
}

export function selectForm(family: Family): SelectedForm | undefined {
  const { positions } = family.parent;
  const linear = fitFamily(family, { knots: new Float64Array(0), scaleOrder: 0 });
  if (!linear) return undefined;
  const getLogDivergence = (divergence: number): number => positions.length * Math.log(divergence + DIVERGENCE_FLOOR);
  const getCriterion = ({ parentDivergence, childDivergences, parameterCount }: FamilyFit): number =>
    [parentDivergence, ...childDivergences].reduce(
      (sum, divergence) => sum + getLogDivergence(divergence),
      PARAMETER_PENALTY * parameterCount,
    );
  let best = linear;
  const tryForm = (form: Form): boolean => {
    const fit = fitFamily(family, form);
    // A spline can fit the positions of a chain that mixes slowly, but not the noise in the parent's gradient.
    const isBetter = fit && fit.parentDivergence < best.parentDivergence && getCriterion(fit) < getCriterion(best);
    if (isBetter) best = fit;
    return Boolean(isBetter);
  };
  const tryScales = (knots: Float64Array): void => {
    if (tryForm({ knots, scaleOrder: 1 }) || best !== linear) tryForm({ knots, scaleOrder: 2 });
  };
  if (family.layout.children.some(({ isCurved }) => isCurved))
    // A ridge that is an odd function of the parent has no quadratic part, so the second count is always tried.
    for (const knotCount of KNOT_COUNTS)
      if (!tryForm({ knots: createKnots(positions, knotCount), scaleOrder: 0 }) && knotCount > 1) break;
  if (best !== linear) tryScales(best.knots);
  tryScales(linear.knots);
  if (best === linear || Math.max(...best.childDivergences) > MAX_CHILD_DIVERGENCE) return undefined;
  return {
    spec: createSpec(family, best),
    significance:
      getLogDivergence(linear.parentDivergence) -
      getLogDivergence(best.parentDivergence) -
      PARENT_PENALTY * (best.parameterCount - linear.parameterCount),
    logScaleRatio: getLogScaleRatio(best),
    gain: getLogScaleRatio(linear) - getLogScaleRatio(best),
  };
}
