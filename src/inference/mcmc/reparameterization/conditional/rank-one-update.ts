// A row over many coordinates, such as a soft constraint on their sum, would fill the Cholesky factor L. It is applied
// as an update instead: L Lᵀ + w a aᵀ = L M⁻² Lᵀ, where u = L⁻¹a, s = (1 + w uᵀu)^-½ and M = I - w s² u uᵀ / (1 + s).
import { createConstant, readSlot, scaleExpression, type Expression, type TapeBuilder } from "./tape-builder.js";
import { INVERSE_SQRT, RECIPROCAL } from "./wasm/instruction-set.js";

export class RankOneUpdate {
  /** The slot of s, which is the determinant of M. */
  private readonly scaleSlot: number;
  private readonly direction: readonly Expression[];
  /** The factor on u uᵀ in M. */
  private readonly factor: Expression;

  constructor(
    private readonly builder: TapeBuilder,
    direction: readonly Expression[],
    weight: Expression,
  ) {
    const one = createConstant(1);
    this.direction = direction.map((value) => builder.store(value));
    this.scaleSlot = builder.emit([...one, ...builder.multiply(weight, this.project(this.direction))], INVERSE_SQRT);
    const scale = readSlot(this.scaleSlot);
    const reciprocal = readSlot(builder.emit([...one, ...scale], RECIPROCAL));
    this.factor = builder.store(
      [scale, scale, reciprocal].reduce((a, b) => builder.multiply(a, b), scaleExpression(weight, -1)),
    );
  }

  /** Returns M `vector`. */
  multiply(vector: readonly Expression[]): Expression[] {
    return this.addProjection(vector, this.factor);
  }

  /** Returns M⁻¹ `vector`. */
  solve(vector: readonly Expression[]): Expression[] {
    const reciprocal = readSlot(this.builder.emit(readSlot(this.scaleSlot), RECIPROCAL));
    return this.addProjection(vector, this.builder.multiply(scaleExpression(this.factor, -1), reciprocal));
  }

  private project(vector: readonly Expression[]): Expression {
    return this.direction.flatMap((value, k) => this.builder.multiply(value, vector[k]));
  }

  private addProjection(vector: readonly Expression[], factor: Expression): Expression[] {
    const { builder } = this;
    const stored = vector.map((value) => builder.store(value));
    const coefficient = builder.store(builder.multiply(factor, this.project(stored)));
    return stored.map((value, k) => [...value, ...builder.multiply(coefficient, this.direction[k])]);
  }
}
