import { checkRepairedParameters } from "../../posterior/draws/saved-parameters.js";
import type { Model, Values } from "../../runtime/model.js";
import { createParameterRow } from "../../runtime/parameter-row.js";

/** As `model.unconstrain`, but allows for the rounding of values that were saved in a file. */
export function unconstrainSavedPoint(model: Model, values: Values | Float64Array): Float64Array {
  const position = model.unconstrain(values, { repair: true });
  if (!position.every(Number.isFinite)) return model.unconstrain(values);
  checkRepairedParameters(
    model,
    createParameterRow(model, values, false),
    model.constrain(position, { generated: false }),
  );
  return position;
}
