// B / A for complex matrices, as a real system of twice the size.
//
// Transposed, X A = B is A'X' = B'. With A' = P + iQ, that is [P -Q; Q P] [Re X'; Im X'] = [Re B'; Im B'].
import { mul, neg } from "../../../ir/operators.js";
import { sliceTensor } from "../../indexing.js";
import { createComplex, createMatrixShape, mapElements, type Tensor } from "../../value.js";
import type { Lowerer, LowererTable } from "../call.js";
import { checkMultipliable, checkSquare } from "../linear-algebra/checks.js";
import { solveLinearSystem } from "../linear-algebra/lu.js";
import { transposeTensor } from "../operators.js";
import { getComplexParts, getValueShape } from "./tensors.js";

const divideRight: Lowerer = ({ emitter, args: [b, a] }) => {
  checkSquare(emitter, "the right side", getValueShape(a));
  checkMultipliable(emitter, "the left side", getValueShape(b), "the right side", getValueShape(a));
  const [n] = getValueShape(a).dims;
  const getBlock = (matrix: Tensor, ...blockIndices: number[]): Tensor =>
    sliceTensor(
      emitter,
      matrix,
      blockIndices.map((k) => ({ start: mul(k, n), length: n })),
    );
  const [[p, q], rightParts] = [a, b].map((value) =>
    getComplexParts(value).map((part) => transposeTensor(emitter, part)),
  );
  const system = emitter.allocate("system", createMatrixShape(mul(2, n), mul(2, n)));
  [p, mapElements(q, neg), q, p].forEach((part, k) => emitter.fill(getBlock(system, k >> 1, k & 1), part));
  const right = emitter.allocate("right", {
    dims: rightParts[0].dims.with(0, mul(2, n)),
    isMatrix: rightParts[0].isMatrix,
  });
  rightParts.forEach((part, k) => emitter.fill(getBlock(right, k), part));
  const solution = solveLinearSystem(emitter, system, right);
  return createComplex(
    transposeTensor(emitter, getBlock(solution, 0)),
    transposeTensor(emitter, getBlock(solution, 1)),
  );
};

export const complexDivision: LowererTable = { mdivide_right: divideRight };
