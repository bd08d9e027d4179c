// The draws of a parent and its children, in the form in which they are fitted.
import { orthonormalizeRows, type Matrix } from "../../../../math/linalg/matrix.js";
import { axpy, dot } from "../../../../math/linalg/vector.js";
import { readCoordinate, standardize, type Draw, type StandardizedSample } from "../standardized-sample.js";

export interface FamilyLayout {
  readonly parent: number;
  /** As in `TriangularSpec`. */
  readonly shear: number;
  /** A child's shift is linear unless `isCurved`. */
  readonly children: readonly { readonly coordinate: number; readonly isCurved: boolean }[];
}

export interface Family {
  readonly layout: FamilyLayout;
  readonly parent: StandardizedSample;
  readonly children: readonly StandardizedSample[];
  /** Of the parent's positions. */
  readonly polynomials: Matrix;
}

/** Returns the orthonormal polynomials of `positions`, up to degree 3. */
export function createPolynomials(positions: Float64Array): Matrix {
  const rows = [new Float64Array(positions.length).fill(1)];
  for (let degree = 1; degree <= 3; degree++) {
    const row = rows[degree - 1].slice();
    for (let k = 0; k < row.length; k++) row[k] *= positions[k];
    rows.push(row);
  }
  return orthonormalizeRows(rows);
}

export function removeComponents(values: Float64Array, orthonormalRows: Matrix): void {
  for (const row of orthonormalRows) axpy(values, -dot(row, values), row);
}

export function createFamily(draws: readonly Draw[], layout: FamilyLayout): Family {
  const read = (i: number): Float64Array[] => [
    readCoordinate(draws, "position", i),
    readCoordinate(draws, "gradient", i),
  ];
  const [parentPositions, parentGradients] = read(layout.parent);
  const children = layout.children.map(({ coordinate }, j) => {
    const [positions, gradients] = read(coordinate);
    if (j === 0) {
      axpy(parentPositions, layout.shear, positions);
      axpy(gradients, -layout.shear, parentGradients);
    }
    return standardize(coordinate, positions, gradients);
  });
  const parent = standardize(layout.parent, parentPositions, parentGradients);
  return { layout, parent, children, polynomials: createPolynomials(parent.positions) };
}
