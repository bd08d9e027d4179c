// Parameters that were read from a file, whose rounding may have left them just outside their constraints.
import { DataError } from "../../support/errors.js";
import { toDisplayName, getVariableName } from "../../runtime/column-names.js";
import type { Model } from "../../runtime/model.js";
import { countParameterColumns } from "../../runtime/parameter-row.js";

/**
 * How far a value may be moved to satisfy its constraint, relative to the largest of its variable. Six significant
 * digits, the fewest that CmdStan has written by default, round by up to 5e-6.
 */
const RELATIVE_TOLERANCE = 1e-4;
/** The transforms round too, and near zero that is not relative. */
const ABSOLUTE_TOLERANCE = 1e-12;

function isWithinTolerance({ variables }: Model, saved: Float64Array, repaired: Float64Array): boolean {
  for (let v = 0; v < variables.length && variables[v].block === "parameters"; v++) {
    const from = variables[v].firstColumn;
    const to = from + variables[v].columnCount;
    let maxMagnitude = 0;
    for (let k = from; k < to; k++) maxMagnitude = Math.max(maxMagnitude, Math.abs(saved[k]));
    for (let k = from; k < to; k++)
      if (!(Math.abs(repaired[k] - saved[k]) <= RELATIVE_TOLERANCE * maxMagnitude + ABSOLUTE_TOLERANCE)) return false;
  }
  return true;
}

/** Throws the constraint's own `DataError` if `repaired` is further from `saved` than rounding explains. */
export function checkRepairedParameters(model: Model, saved: Float64Array, repaired: Float64Array): void {
  if (!isWithinTolerance(model, saved, repaired)) model.unconstrain(saved);
}

/** Returns the names of the parameters' columns. Throws unless `source` has exactly these for the same variables. */
export function matchParameterColumns(model: Model, columns: readonly string[], source: string): string[] {
  const expected = model.columns.slice(0, countParameterColumns(model));
  const [savedSet, expectedSet, variableNames] = [
    new Set(columns),
    new Set(expected),
    new Set(expected.map(getVariableName)),
  ];
  const missing = expected.find((column) => !savedSet.has(column));
  const extra = columns.find((column) => !expectedSet.has(column) && variableNames.has(getVariableName(column)));
  if (missing === undefined && extra === undefined) return expected;
  const description = missing
    ? `no ${toDisplayName(missing)} in ${source}`
    : `a ${toDisplayName(extra!)} in ${source}, but not in the program`;
  throw new DataError(
    `There is ${description}. The parameters must have the names and sizes that they were fitted with.`,
  );
}
