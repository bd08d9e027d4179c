// Fits the shifts and scales of a parent's children, by Gauss-Newton steps on the Fisher divergence of all of them from
// independent normals. With e = x - shift(u), a child's residual is `scale * g + e / scale`, and the parent's gradient
// gains `g * (shift' + logScale' * e) + logScale'` from it. The parent's term couples the children, so they are fitted
// jointly: it is what keeps a ridge between two of them straight.
import { factorLu, getLuSize, solveLu } from "../../../../math/linalg/lu.js";
import { createMatrix, multiplyByTranspose, type Matrix } from "../../../../math/linalg/matrix.js";
import { axpy, dot, scaleVector } from "../../../../math/linalg/vector.js";
import { subtractMean } from "../moments.js";
import { computeDivergence, type StandardizedSample } from "../standardized-sample.js";
import { BasisEvaluator, getShiftBasisSize } from "./basis.js";
import { removeComponents, type Family } from "./family.js";

const MAX_ITERATIONS = 10;
/** The fit stops once a step changes the sum of the divergences by less than this fraction. */
const TOLERANCE = 0.02;
/** The relative increase of the Hessian's diagonal. */
const DAMPING = 1e-9;

export interface Form {
  readonly knots: Float64Array;
  /** How many of the log scale's non-constant functions are used. */
  readonly scaleOrder: number;
}

export interface FamilyFit extends Form {
  /** For the standardised children, as in `TriangularSpec`. */
  readonly coefficients: Matrix;
  readonly parameterCount: number;
  /** The Fisher divergence of each coordinate after the map. */
  readonly parentDivergence: number;
  readonly childDivergences: readonly number[];
}

/** A row for each basis function, and a column for each draw. */
interface BasisTable {
  readonly shiftSize: number;
  readonly values: Matrix;
  readonly derivatives: Matrix;
}

function tabulateBasis(knots: Float64Array, parent: Float64Array): BasisTable {
  const basis = new BasisEvaluator(knots);
  const [values, derivatives] = [0, 1].map(() => createMatrix(basis.values.length, parent.length));
  for (let k = 0; k < parent.length; k++) {
    basis.evaluate(parent[k]);
    for (let b = 0; b < values.length; b++) {
      values[b][k] = basis.values[b];
      derivatives[b][k] = basis.derivatives[b];
    }
  }
  return { shiftSize: getShiftBasisSize(knots), values, derivatives };
}

/** One child's coefficients, and its part of the least-squares problem at them. */
class ChildProblem {
  readonly coefficients: Float64Array;
  /** The indices of the coefficients that are fitted. */
  readonly indices: number[];
  /** For each of those, its derivative of the parent's gradient. */
  readonly parentRows: Matrix;
  /** And its part of this child's Hessian, which is their Gram matrix within the shift's and the scale's blocks. */
  readonly childRows: Matrix;
  readonly objectiveGradient: Float64Array;
  private readonly scratch: Matrix;

  constructor(
    private readonly sample: StandardizedSample,
    isCurved: boolean,
    scaleOrder: number,
    readonly basis: BasisTable,
  ) {
    const { shiftSize, values } = basis;
    this.coefficients = new Float64Array(values.length);
    this.indices = [...values.keys()].filter((b) => (b < shiftSize ? b < 2 || isCurved : b <= shiftSize + scaleOrder));
    [this.parentRows, this.childRows] = [0, 1].map(() => createMatrix(this.indices.length, values[0].length));
    this.objectiveGradient = new Float64Array(this.indices.length);
    this.scratch = createMatrix(6, values[0].length);
  }

  /** Adds this child's term to `parentGradients`, and returns its Fisher divergence. */
  linearize(parentGradients: Float64Array): number {
    const { coefficients, indices } = this;
    const { shiftSize, values, derivatives } = this.basis;
    const { positions, gradients } = this.sample;
    const [deviations, shiftSlopes, scales, logScaleSlopes, z, g] = this.scratch;
    const count = positions.length;
    for (const row of this.scratch) row.fill(0);
    deviations.set(positions);
    for (const b of indices) {
      axpy(b < shiftSize ? deviations : scales, b < shiftSize ? -coefficients[b] : coefficients[b], values[b]);
      axpy(b < shiftSize ? shiftSlopes : logScaleSlopes, coefficients[b], derivatives[b]);
    }
    for (let k = 0; k < count; k++) {
      scales[k] = Math.exp(scales[k]);
      z[k] = deviations[k] / scales[k];
      g[k] = gradients[k] * scales[k];
      parentGradients[k] += gradients[k] * (shiftSlopes[k] + logScaleSlopes[k] * deviations[k]) + logScaleSlopes[k];
    }
    // The best constant factor of the scale has a closed form.
    const factor = (dot(z, z) / dot(g, g)) ** 0.25;
    coefficients[shiftSize] += Math.log(factor);
    scaleVector(scales, factor);
    scaleVector(g, factor);
    scaleVector(z, 1 / factor);

    for (let p = 0; p < indices.length; p++) {
      const value = values[indices[p]];
      const derivative = derivatives[indices[p]];
      const parentRow = this.parentRows[p];
      const childRow = this.childRows[p];
      let sum = 0;
      if (indices[p] < shiftSize)
        for (let k = 0; k < count; k++) {
          parentRow[k] = gradients[k] * (derivative[k] - logScaleSlopes[k] * value[k]);
          childRow[k] = value[k] / scales[k];
          sum -= (g[k] + z[k]) * childRow[k];
        }
      else
        for (let k = 0; k < count; k++) {
          parentRow[k] = derivative[k] * (1 + g[k] * z[k]);
          childRow[k] = value[k] * Math.sqrt(2 * (g[k] * g[k] + z[k] * z[k]));
          sum += (g[k] * g[k] - z[k] * z[k]) * value[k];
        }
      this.objectiveGradient[p] = sum;
    }
    subtractMean(z);
    return computeDivergence(z, g);
  }
}

/** Returns false if the Hessian is singular. The parent's term is `squaredScale` times the squared `parentGradients`. */
function takeNewtonStep(
  problems: readonly ChildProblem[],
  polynomials: Matrix,
  parentGradients: Float64Array,
  squaredScale: number,
): boolean {
  const parentRows = problems.flatMap(({ parentRows }) => parentRows);
  for (const row of parentRows) removeComponents(row, polynomials);
  const size = parentRows.length;
  const hessian = new Float64Array(getLuSize(size));
  multiplyByTranspose(parentRows, parentRows).forEach((row, p) => axpy(hessian, squaredScale, row, size, p * size));
  const step = Float64Array.from(parentRows, (row) => squaredScale * dot(row, parentGradients));
  let offset = 0;
  for (const { indices, childRows, objectiveGradient, basis } of problems) {
    for (let p = 0; p < indices.length; p++) {
      step[offset + p] += objectiveGradient[p];
      for (let q = 0; q < indices.length; q++)
        if (indices[p] < basis.shiftSize === indices[q] < basis.shiftSize)
          hessian[(offset + p) * size + offset + q] += dot(childRows[p], childRows[q]);
      hessian[(offset + p) * (size + 1)] *= 1 + DAMPING;
    }
    offset += indices.length;
  }
  if (!factorLu(hessian, size)) return false;
  solveLu(hessian, size, step);
  offset = 0;
  for (const { indices, coefficients } of problems) for (const b of indices) coefficients[b] -= step[offset++];
  return true;
}

export function fitFamily({ layout, parent, children, polynomials }: Family, form: Form): FamilyFit | undefined {
  const basis = tabulateBasis(form.knots, parent.positions);
  const problems = children.map(
    (child, j) => new ChildProblem(child, layout.children[j].isCurved, form.scaleOrder, basis),
  );
  const parameterCount = problems.reduce((sum, { indices }) => sum + indices.length, 0);
  let best: FamilyFit | undefined;
  let bestObjective = Infinity;
  for (let iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const parentGradients = parent.gradients.slice();
    const childDivergences = problems.map((problem) => problem.linearize(parentGradients));
    // What the parent's own position explains is left to its marginal map.
    removeComponents(parentGradients, polynomials);
    const scaleRatio = Math.sqrt(1 + dot(parentGradients, parentGradients) / parentGradients.length);
    const parentDivergence = 2 * (scaleRatio - 1);
    const objective = childDivergences.reduce((sum, divergence) => sum + divergence, parentDivergence);
    const hasConverged = !(Math.abs(objective - bestObjective) > TOLERANCE * (objective + 0.1));
    if (objective < bestObjective) {
      const coefficients = problems.map((problem) => problem.coefficients.slice());
      best = { ...form, coefficients, parameterCount, parentDivergence, childDivergences };
      bestObjective = objective;
    }
    if (hasConverged || !takeNewtonStep(problems, polynomials, parentGradients, 1 / scaleRatio)) break;
  }
  return best;
}
