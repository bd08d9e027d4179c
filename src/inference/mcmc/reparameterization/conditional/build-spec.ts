// Makes a conditional map of a fitted likelihood. Its precision must be positive semidefinite, so that the map exists for
// every value of the hyperparameters.
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import { TERM_COST, type ConditionalSpec } from "./conditional-map.js";
import type { GroupStructure } from "./group-structure.js";
import type { QuadraticLikelihood, SparseVector } from "./likelihood-fit.js";
import { recordConditionalMap } from "./record-map.js";
import { rotateGroup } from "./rotation.js";
import { factorize, SymmetricMatrix } from "./sparse-cholesky.js";
import { Tape } from "./tape.js";
import { createConstant, TapeBuilder, TapeLimitError } from "./tape-builder.js";

const MAX_TERM_COUNT = 1e6;
/** The factors on its diagonal that are tried, in turn, to make a fitted precision positive definite. */
const DIAGONAL_FACTORS = [1 + 1e-6, 1.001, 1.01, 1.1, 2];

const scaleDiagonal = (rows: readonly SparseVector[], factor: number): SparseVector[] =>
  rows.map((row, i) => row.map(([j, value]) => [j, i === j ? factor * value : value]));

export const isDiagonal = (rows: readonly SparseVector[]): boolean => rows.every((row) => row.length === 1);

/** A row of zeros is ignored. */
function isPositiveDefinite(rows: readonly SparseVector[], maxTermCount: number): boolean {
  const matrix = new SymmetricMatrix(rows.length);
  rows.forEach((row, i) => {
    if (row.every(([, value]) => value === 0)) matrix.getElement(i, i).add(createConstant(1));
    for (const [j, value] of row) if (j <= i && value !== 0) matrix.getElement(i, j).add(createConstant(value));
  });
  const builder = new TapeBuilder(1, maxTermCount);
  factorize(builder, matrix);
  const tape = new Tape(builder.finish());
  tape.runForward(builder.length);
  return tape.values.every(Number.isFinite);
}

/** Returns undefined if the map would cost over `maxCost`, or no tried diagonal makes its precision positive definite. */
export function buildConditionalSpec(
  hierarchy: Hierarchy,
  unrotated: GroupStructure,
  fitted: QuadraticLikelihood,
  maxCost: number,
): ConditionalSpec | undefined {
  const maxTermCount = Math.min(MAX_TERM_COUNT, maxCost / TERM_COST);
  const { structure, likelihood, basis } = rotateGroup(unrotated, fitted) ?? {
    structure: unrotated,
    likelihood: fitted,
    basis: [],
  };
  try {
    for (const factor of DIAGONAL_FACTORS) {
      const precisions = scaleDiagonal(likelihood.precisions, factor);
      if (isDiagonal(precisions) || isPositiveDefinite(precisions, maxTermCount))
        return recordConditionalMap(hierarchy, structure, { ...likelihood, precisions }, basis, maxTermCount);
    }
  } catch (error) {
    if (!(error instanceof TapeLimitError)) throw error;
  }
  return undefined;
}
