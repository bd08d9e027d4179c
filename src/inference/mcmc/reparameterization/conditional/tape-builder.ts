// Records a `TapeProgram`. An expression is a list of terms, and gets a slot only when a product needs its value.
import type { Matrix } from "../../../../math/linalg/matrix.js";
import type { TapeProgram } from "./tape.js";
import { ADD_MULTIPLE, ADD_PRODUCT, DOT } from "./wasm/instruction-set.js";

/** coefficient * slot * slot. Slot 0 stands for 1, and `left` is 0 only if `right` is. */
interface Term {
  readonly coefficient: number;
  readonly left: number;
  readonly right: number;
}

/** The sum of its terms. */
export type Expression = readonly Term[];

/** Thrown when a tape exceeds the size that its builder was given. */
export class TapeLimitError extends Error {}

export const createConstant = (value: number): Expression =>
  value === 0 ? [] : [{ coefficient: value, left: 0, right: 0 }];

export const readSlot = (slot: number): Expression => [{ coefficient: 1, left: slot, right: 0 }];

export const scaleExpression = (expression: Expression, factor: number): Expression =>
  factor === 0
    ? []
    : expression.map(({ coefficient, left, right }) => ({ coefficient: coefficient * factor, left, right }));

/** Accumulates the terms of an expression. */
export class Sum {
  readonly terms: Term[];

  constructor(initial: Expression = []) {
    this.terms = initial.slice();
  }

  add(expression: Expression): void {
    for (let k = 0; k < expression.length; k++) this.terms.push(expression[k]);
  }
}

/** Returns undefined unless every term is constant. */
function getConstantValue(expression: Expression): number | undefined {
  let sum = 0;
  for (let k = 0; k < expression.length; k++) {
    if (expression[k].left !== 0) return undefined;
    sum += expression[k].coefficient;
  }
  return sum;
}

export class TapeBuilder {
  private readonly instructions: number[] = [];
  private readonly coefficients: number[] = [];
  private readonly initialValues: number[] = [];
  private readonly weights: number[] = [];
  /** The slot of each product of two slots that has been stored. */
  private readonly productSlots = new Map<number, number>();
  private productCount = 0;

  constructor(
    private readonly inputCount: number,
    private readonly maxTermCount: number,
  ) {}

  /** The number of instructions so far. */
  get length(): number {
    return this.coefficients.length;
  }

  /** Returns the first of `count` new slots. */
  reserveSlots(count: number): number {
    for (let k = 0; k < count; k++) this.initialValues.push(0);
    return this.inputCount + this.initialValues.length - count;
  }

  /** Computes `expression`, and then any unary `operation` of it, in `slot`, which must be unused. Returns `slot`. */
  emit(expression: Expression, operation?: number, slot = this.reserveSlots(1)): number {
    for (let k = 0; k < expression.length; k++) {
      const { coefficient, left, right } = expression[k];
      if (left === 0) this.initialValues[slot - this.inputCount] += coefficient;
      else this.append(slot, left, right, right === 0 ? ADD_MULTIPLE : ADD_PRODUCT, coefficient);
    }
    if (operation !== undefined) this.append(slot, 0, 0, operation, 0);
    return slot;
  }

  /** Returns `vector`, with its first elements multiplied by the square `matrix`. */
  multiplyByMatrix(matrix: Matrix, vector: readonly Expression[]): Expression[] {
    const size = matrix.length + (matrix.length % 2);
    const firstSlot = this.reserveSlots(size);
    matrix.forEach((_, k) => this.emit(vector[k], undefined, firstSlot + k));
    return vector.map((element, k) => {
      if (k >= matrix.length) return element;
      const slot = this.reserveSlots(1);
      this.append(slot, firstSlot, this.weights.length, DOT, size);
      for (let i = 0; i < size; i++) this.weights.push(i < matrix.length ? matrix[k][i] : 0);
      return readSlot(slot);
    });
  }

  /** Returns an equal expression that is zero, or a multiple of one slot. */
  store(expression: Expression): Expression {
    const constant = getConstantValue(expression);
    if (constant !== undefined) return createConstant(constant);
    if (expression.length > 1) return readSlot(this.emit(expression));
    const { coefficient, left, right } = expression[0];
    if (right === 0) return expression;
    const slot = this.productSlots.getOrInsertComputed(Math.min(left, right) * 2 ** 26 + Math.max(left, right), () =>
      this.emit([{ coefficient: 1, left, right }]),
    );
    return [{ coefficient, left: slot, right: 0 }];
  }

  /** `store` an operand of several terms first if it has other uses. */
  multiply(a: Expression, b: Expression): Expression {
    if (++this.productCount > this.maxTermCount) throw new TapeLimitError();
    const constantA = getConstantValue(a);
    if (constantA !== undefined) return scaleExpression(b, constantA);
    const constantB = getConstantValue(b);
    if (constantB !== undefined) return scaleExpression(a, constantB);
    const x = this.store(a)[0];
    const y = this.store(b)[0];
    return [{ coefficient: x.coefficient * y.coefficient, left: x.left, right: y.left }];
  }

  finish(): TapeProgram {
    const { inputCount, initialValues, instructions, coefficients, weights } = this;
    return {
      inputCount,
      initialValues: new Float64Array(initialValues),
      instructions: new Int32Array(instructions),
      coefficients: new Float64Array(coefficients),
      weights: new Float64Array(weights),
    };
  }

  private append(target: number, left: number, right: number, operation: number, coefficient: number): void {
    this.instructions.push(target, left, right, operation);
    this.coefficients.push(coefficient);
  }
}
