// Names unconstrained coordinates in messages. Transforms such as the simplex's do not map coordinates to elements one
// to one, so a coordinate is perturbed to find the elements that depend on it.
import { toDisplayName } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { EvaluationError } from "../../support/errors.js";

/** The returned function names the element that a coordinate changes, or the variable if it changes several. */
export function createCoordinateNamer(model: Model, position: Float64Array): (coordinate: number) => string {
  const [perturbed, perturbedValues] = [position.slice(), new Float64Array(model.columns.length)];
  let cachedValues: Float64Array | undefined;
  return (coordinate) => {
    try {
      const values = (cachedValues ??= model.constrain(position, { generated: false }));
      // A large coordinate is set to 0, since its transform may be flat to rounding where it is.
      perturbed[coordinate] = Math.abs(position[coordinate]) > 20 ? 0 : position[coordinate] + 1e-4;
      model.constrain(perturbed, { generated: false, out: perturbedValues });
      const firstChanged = findNextDifference(values, perturbedValues, 0);
      const variable = model.variables.find(({ firstColumn, columnCount }) => firstChanged < firstColumn + columnCount);
      if (variable?.block === "parameters") {
        const isSingleElement =
          findNextDifference(values, perturbedValues, firstChanged + 1) >= variable.firstColumn + variable.columnCount;
        return isSingleElement ? toDisplayName(model.columns[firstChanged]) : variable.name;
      }
    } catch (error) {
      if (!(error instanceof EvaluationError)) throw error;
    } finally {
      perturbed[coordinate] = position[coordinate];
    }
    return `unconstrained parameter ${coordinate + 1}`;
  };
}

function findNextDifference(a: Float64Array, b: Float64Array, index: number): number {
  while (index < a.length && a[index] === b[index]) index++;
  return index;
}
