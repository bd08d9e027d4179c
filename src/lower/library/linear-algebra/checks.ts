// Checks of the sizes and the structure of matrices.
import type { Node } from "../../../ir/node.js";
import { abs, eq, le, min, sub } from "../../../ir/operators.js";
import { formatIndices, toOneBased, type Emitter } from "../../emitter.js";
import type { Shape, Tensor } from "../../value.js";

/** How a message refers to a matrix: text, or text and values, as for an element of an array. */
export type MatrixLabel = string | readonly (string | Node)[];

/** Stan's tolerance, which is absolute. */
const SYMMETRY_TOLERANCE = 1e-8;

export function checkSquare(emitter: Emitter, name: MatrixLabel, { dims: [rows, columns] }: Shape): void {
  emitter.emitFatalCheck(
    eq(rows, columns),
    ...[name].flat(),
    " has ",
    rows,
    " rows and ",
    columns,
    " columns, but must be square",
  );
}

/** A vector on the left is a row, and one on the right a column. */
export function checkMultipliable(
  emitter: Emitter,
  leftName: string,
  left: Shape,
  rightName: string,
  right: Shape,
): void {
  emitter.checkSameSize(
    `the number of columns of ${leftName}`,
    left.dims.at(-1)!,
    `the number of rows of ${rightName}`,
    right.dims[0],
  );
}

const formatElement = (indices: Node[], value: Node): (string | Node)[] => [
  "element ",
  ...formatIndices(toOneBased(indices)),
  " is ",
  value,
];

function forEachAboveDiagonal(
  { ir }: Emitter,
  { dims: [rows, columns] }: Shape,
  body: (i: Node, j: Node) => void,
): void {
  ir.loop(columns, (j) => ir.loop(rows === columns ? j : min(j, rows), (i) => body(i, j)));
}

/** A NaN off the diagonal fails too. */
export function checkSymmetric(emitter: Emitter, name: MatrixLabel, a: Tensor): void {
  checkSquare(emitter, name, a);
  forEachAboveDiagonal(emitter, a, (i, j) => {
    const [above, below] = [a.at(i, j), a.at(j, i)];
    emitter.emitDomainCheck(
      le(abs(sub(above, below)), SYMMETRY_TOLERANCE),
      ...[name].flat(),
      " is not symmetric: ",
      ...formatElement([i, j], above),
      ", but ",
      ...formatElement([j, i], below),
    );
  });
}

export function checkLowerTriangular(emitter: Emitter, name: MatrixLabel, a: Tensor): void {
  forEachAboveDiagonal(emitter, a, (i, j) => {
    const value = a.at(i, j);
    emitter.emitDomainCheck(
      eq(value, 0),
      ...[name].flat(),
      " is not lower triangular: ",
      ...formatElement([i, j], value),
    );
  });
}
