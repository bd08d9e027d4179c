// Eigenvalues and unit eigenvectors, from the Schur form. If `vectors` has no rows, the eigenvectors are not computed.
import type { Arena } from "../arena.js";
import { ComplexMatrix, multiplyMatrices, sortIndices } from "./matrix.js";
import { normalizePhase } from "./phases.js";
import { abs1, complex, conjugate, divide, isZero, modulus, subtract } from "./scalar.js";
import { decomposeComplex, decomposeReal } from "./schur.js";

/** The eigenvectors of a defective matrix grow by 1e16 for each repeated eigenvalue. They are rescaled above this. */
const MAX_ELEMENT_MODULUS = 1e100;

function computeSchurForm(
  arena: Arena,
  a: ComplexMatrix,
  vectorRowCount: number,
  decompose = decomposeComplex,
): ComplexMatrix[] {
  const [t, u] = [a.copy(arena), ComplexMatrix.createZero(arena, vectorRowCount, a.rows)];
  decompose(arena, t, u);
  return [t, u];
}

/**
 * The values are in increasing order. The Hessenberg form and the rotations are real, so the first row of U is real and
 * has Stan's signs.
 */
export function eigendecomposeHermitian(
  arena: Arena,
  a: ComplexMatrix,
  vectors: ComplexMatrix,
  values: ComplexMatrix,
): void {
  const [t, u] = computeSchurForm(arena, a, vectors.rows);
  const order = sortIndices(a.rows, (k) => t.get(k, k).re);
  values.fill((k) => complex(t.get(order[k], order[k]).re));
  vectors.fill((i, k) => u.get(i, order[k]));
  for (let k = 0; k < vectors.rows; k++) normalizePhase(vectors, k, true);
}

/** Uses back substitution. Column k is zero below row k, and positive in that row. */
function computeTriangularEigenvectors(arena: Arena, t: ComplexMatrix): ComplexMatrix {
  const minGap = complex(Number.EPSILON * (t.getMaxAbs1() || 1));
  const x = ComplexMatrix.createZero(arena, t.rows, t.rows).setIdentity();
  for (let k = 1; k < t.rows; k++) {
    x.addColumn(k, complex(1), t, k, k);
    for (let i = k - 1; i >= 0; i--) {
      const gap = subtract(t.get(k, k), t.get(i, i));
      x.set(i, k, divide(x.get(i, k), isZero(gap) ? subtract(gap, minGap) : gap));
      if (abs1(x.get(i, k)) > MAX_ELEMENT_MODULUS) x.scaleColumn(k, complex(1 / abs1(x.get(i, k))));
      x.addColumn(k, x.get(i, k), t, i, i);
    }
  }
  return x;
}

/** As in Stan, the eigenvalues of a complex matrix are in increasing order of modulus. */
export function eigendecompose(
  arena: Arena,
  a: ComplexMatrix,
  isReal: boolean,
  vectors: ComplexMatrix,
  values: ComplexMatrix,
): void {
  const [t, u] = computeSchurForm(arena, a, vectors.rows, isReal ? decomposeReal : decomposeComplex);
  const order = sortIndices(a.rows, (k) => (isReal ? k : modulus(t.get(k, k))));
  values.fill((k) => t.get(order[k], order[k]));
  if (vectors.rows === 0) return;
  const eigenvectors = multiplyMatrices(arena, u, computeTriangularEigenvectors(arena, t));
  vectors.fill((i, k) => {
    if (!isReal) return eigenvectors.get(i, order[k]);
    const imaginaryPart = values.get(k, 0).im;
    return imaginaryPart > 0
      ? eigenvectors.get(i, k)
      : imaginaryPart < 0
        ? conjugate(eigenvectors.get(i, k - 1))
        : complex(eigenvectors.get(i, k).re);
  });
  for (let k = 0; k < a.rows; k++) {
    vectors.scaleColumn(k, complex(1 / vectors.getColumnNorm(k)));
    // A real vector keeps the sign that it has in Stan.
    if (!isReal || values.get(k, 0).im !== 0) normalizePhase(vectors, k);
  }
}
