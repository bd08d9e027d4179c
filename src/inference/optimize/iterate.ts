import { readColumns } from "../../runtime/column-values.js";
import type { Model, Values } from "../../runtime/model.js";

/** Every variable in `row`, shaped like CmdStan's JSON. */
export const readRowValues = ({ variables }: Model, row: Float64Array): Values =>
  Object.fromEntries(variables.map(({ name, firstColumn, shape }) => [name, readColumns(row, firstColumn, shape)]));

/** A point on the optimiser's path. Its outputs are computed on each access, since there may be thousands of large rows. */
export class Iterate {
  readonly #model: Model;
  readonly #seed: number;

  /** `seed` is that of the generated quantities. */
  constructor(
    model: Model,
    seed: number,
    /** The log density, without its constants. */
    readonly lp: number,
    /** On the unconstrained scale. */
    readonly position: Float64Array,
  ) {
    this.#model = model;
    this.#seed = seed;
  }

  /** One value for each of the model's `columns`. Generated quantities that fail are NaN. */
  get row(): Float64Array {
    return this.#model.constrain(this.position, { seed: this.#seed, onFailure() {} });
  }

  /** Every variable, shaped like CmdStan's JSON. */
  get values(): Values {
    return readRowValues(this.#model, this.row);
  }
}
