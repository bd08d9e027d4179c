// The phases of unit eigenvectors, Schur vectors and singular vectors.
//
// An iterative algorithm gives each vector an arbitrary phase, which is discontinuous in the matrix. Making the
// vector's leading element real gives a phase that is differentiable.
import type { ComplexMatrix } from "./matrix.js";
import { complex, conjugate, modulus, multiplyByReal, subtract, type Complex } from "./scalar.js";

/** The leading element is the first with at least this modulus. A smaller one would amplify its rounding error. */
const MIN_LEADING_MODULUS = 1e-4;

function findLeadingRow(vectors: ComplexMatrix, k: number): number {
  let row = 0;
  while (row < vectors.rows - 1 && modulus(vectors.get(row, k)) < MIN_LEADING_MODULUS) row++;
  return row;
}

/** Makes the leading element of column k real, and positive unless `keepsSign`. Returns the factor that it applied. */
export function normalizePhase(vectors: ComplexMatrix, k: number, keepsSign = false): Complex {
  const row = findLeadingRow(vectors, k);
  const leading = vectors.get(row, k);
  const signedModulus = keepsSign && row === 0 && leading.re < 0 ? -modulus(leading) : modulus(leading);
  const phase = multiplyByReal(1 / signedModulus, conjugate(leading));
  vectors.scaleColumn(k, phase);
  vectors.set(row, k, complex(signedModulus));
  return phase;
}

/**
 * The reverse of `normalizePhase`: adds the effect of `phaseDerivative` to the adjoint of column k's leading element.
 */
export function addPhaseAdjoint(
  vectors: ComplexMatrix,
  adjoint: ComplexMatrix,
  k: number,
  phaseDerivative: number,
): void {
  const row = findLeadingRow(vectors, k);
  adjoint.set(row, k, subtract(adjoint.get(row, k), complex(0, phaseDerivative / vectors.get(row, k).re)));
}
