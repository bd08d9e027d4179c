// CmdStan's names for the unconstrained coordinates, such as "theta.2.1", in the order of a point.
import type { UnconstrainedShape } from "../abi/unconstrained-shape.js";
import type { Model } from "./model.js";
import { appendColumnNames } from "./output-shape.js";

function appendNames(names: string[], name: string, [arrayDims, elementDims, element]: UnconstrainedShape): void {
  if (arrayDims.length > 0)
    for (let index = 1; index <= arrayDims[0]; index++)
      appendNames(names, `${name}.${index}`, [arrayDims.slice(1), elementDims, element]);
  else if (typeof element === "object") element.forEach((shape, k) => appendNames(names, `${name}:${k + 1}`, shape));
  else appendColumnNames(names, name, [elementDims, element]);
}

function getNamesByParameter({ variables }: Model): [variable: string, names: string[]][] {
  return variables
    .filter(({ block }) => block === "parameters")
    .map(({ name, shape, unconstrainedShape }) => {
      const names: string[] = [];
      if (unconstrainedShape) appendNames(names, name, unconstrainedShape);
      else appendColumnNames(names, name, shape);
      return [name, names];
    });
}

export const getUnconstrainedNames = (model: Model): string[] =>
  getNamesByParameter(model).flatMap(([, names]) => names);

type Ranges = ReadonlyMap<string, { readonly start: number; readonly length: number }>;

const rangesByModel = new WeakMap<Model, Ranges>();

/** Returns each parameter's range of unconstrained coordinates. */
export function getUnconstrainedRanges(model: Model): Ranges {
  let end = 0;
  return rangesByModel.getOrInsertComputed(
    model,
    () =>
      new Map(
        getNamesByParameter(model).map(([name, { length }]) => [name, { start: (end += length) - length, length }]),
      ),
  );
}
