// The exponential and the powers of a square matrix. They consist of products and a solve, which have their own
// adjoints.
import { int, real, type Node } from "../../../ir/node.js";
import * as op from "../../../ir/operators.js";
import type { Emitter } from "../../emitter.js";
import { createMatrix, mapElements, type Tensor } from "../../value.js";
import { createIdentityMatrix } from "../constructors.js";
import { solveLinearSystem } from "./lu.js";
import { multiplyMatrices } from "./product.js";

// Higham (2005), "The scaling and squaring method for the matrix exponential revisited": the Padé approximant of degree
// 13 is exact to rounding up to this norm.
const PADE_DEGREE = 13;
const MAX_PADE_NORM = 5.371920351148152;
/** Enough for any finite norm. */
const MAX_SQUARINGS = 1024;

/** Returns the numerator's coefficients. The denominator's differ in the sign of the odd powers. */
function computePadeCoefficients(): number[] {
  const coefficients = [1];
  for (let k = 0; k < PADE_DEGREE; k++)
    coefficients.push((coefficients[k] * (PADE_DEGREE - k)) / ((2 * PADE_DEGREE - k) * (k + 1)));
  return coefficients;
}

function combineLinearly(terms: readonly Tensor[], weights: readonly number[]): Tensor {
  const [rows, columns] = terms[0].dims;
  return createMatrix(rows, columns, (i, j) => op.sum(terms.map((term, k) => op.mul(weights[k], term.at(i, j)))));
}

function computePadeApproximant(emitter: Emitter, a: Tensor): Tensor {
  const second = multiplyMatrices(emitter, a, a);
  const fourth = multiplyMatrices(emitter, second, second);
  const sixth = multiplyMatrices(emitter, fourth, second);
  const [even, oddOverA] = [0, 1].map((parity) => {
    const weights = computePadeCoefficients().filter((_, k) => k % 2 === parity);
    const high = multiplyMatrices(emitter, sixth, combineLinearly([second, fourth, sixth], weights.slice(4)));
    return emitter.copy(
      combineLinearly(
        [createIdentityMatrix(emitter, a.dims[0]), second, fourth, sixth, high],
        [...weights.slice(0, 4), 1],
      ),
    );
  });
  const odd = multiplyMatrices(emitter, a, oddOverA);
  return solveLinearSystem(emitter, combineLinearly([even, odd], [1, -1]), combineLinearly([even, odd], [1, 1]));
}

/** The largest sum of a column's absolute values, with no derivative. */
function computeOneNorm({ ir }: Emitter, a: Tensor): Node {
  const norm = ir.declareScalar("norm", real(0));
  ir.loop(a.dims[1], (j) => {
    const column = ir.sum(a.dims[0], (i) => op.abs(op.detach(a.at(i, j))));
    ir.write(norm, op.max(ir.read(norm), column));
  });
  return ir.read(norm);
}

export function computeMatrixExponential(emitter: Emitter, source: Tensor): Tensor {
  const a = emitter.materialize(source);
  const norm = computeOneNorm(emitter, a);
  const needed = op.min(op.applyMath("ceil", op.mul(Math.LOG2E, op.log(op.div(norm, MAX_PADE_NORM)))), MAX_SQUARINGS);
  const squarings = op.toInt(op.select(op.gt(norm, MAX_PADE_NORM), needed, 0));
  const scale = emitter.ir.declareScalar("scale", real(1));
  emitter.ir.loop(squarings, () => emitter.ir.write(scale, op.mul(0.5, emitter.ir.read(scale))));
  const factor = emitter.ir.read(scale);
  const scaled = emitter.copy(mapElements(a, (x) => op.mul(factor, x)));
  const result = emitter.copy(computePadeApproximant(emitter, scaled), "exponential");
  emitter.ir.loop(squarings, () => emitter.fill(result, multiplyMatrices(emitter, result, result)));
  return result;
}

/** Exponentiation by squaring, from the exponent's highest bit. */
export function computeMatrixPower(emitter: Emitter, a: Tensor, exponent: Node): Tensor {
  const { ir } = emitter;
  const identity = createIdentityMatrix(emitter, a.dims[0]);
  const start = createMatrix(a.dims[0], a.dims[1], (i, j) =>
    op.select(op.eq(exponent, 0), identity.at(i, j), a.at(i, j)),
  );
  const result = emitter.copy(start, "power");
  const lowerBitCount = op.toInt(op.applyMath("log2", op.add(op.max(exponent, 1), 0.5)));
  const bitValue = ir.declareScalar("bit_value", int(1));
  ir.loop(lowerBitCount, () => ir.write(bitValue, op.mul(2, ir.read(bitValue))));
  ir.loop(lowerBitCount, () => {
    ir.write(bitValue, op.quotient(ir.read(bitValue), 2));
    const isSet = op.eq(op.mod(op.quotient(exponent, ir.read(bitValue)), 2), 1);
    emitter.fill(result, multiplyMatrices(emitter, result, result));
    ir.branch(isSet, () => emitter.fill(result, multiplyMatrices(emitter, result, a)));
  });
  return result;
}
