// Reads one variable's numbers for generated code, from values in the structure of CmdStan's JSON.
import { getOwnProperty } from "./input-values.js";
import {
  requireList,
  DataMismatch,
  readDense,
  isEmptyContainer,
  requireTuple,
  type ElementPath,
} from "./read-dense.js";
import { DataError } from "../../support/errors.js";
import type { Values } from "../model.js";
import { suggestName } from "../../support/suggest-name.js";

/** A variable's name, then array sizes and keys in turn. A key is a tuple's "1", "2", ..., or "real" or "imag". */
export type DataPath = readonly [name: string, ...steps: (number | string)[]];

const getPathSizes = (steps: ElementPath): number[] => steps.filter((step) => typeof step === "number");

function readPath(elementPath: ElementPath, value: unknown, steps: ElementPath, isInt: boolean): Float64Array {
  const component = ["real", "imag"].indexOf(steps.at(-1) as string);
  const sizes = getPathSizes(steps);
  if (isEmptyContainer(value, sizes)) return new Float64Array(0);
  if (sizes.length === steps.length) return readDense(elementPath, value, sizes, isInt ? "int" : "real").numbers;
  if (component >= 0 && sizes.length === steps.length - 1)
    return readDense(elementPath, value, sizes, "complex").numbers.filter((_, k) => k % 2 === component);

  const [step, ...rest] = steps;
  if (typeof step === "string")
    return readPath([...elementPath, step], getOwnProperty(requireTuple(elementPath, value), step), rest, isInt);
  const items = Array.from(requireList(elementPath, value, step), (item, k) =>
    readPath([...elementPath, k], item, rest, isInt),
  );
  const numbers = new Float64Array(step * (items[0]?.length ?? 0));
  items.forEach((item, k) => numbers.set(item, k * item.length));
  return numbers;
}

/** The numbers at the path, the last index varying fastest. */
export function readNumbers(data: Values, [name, ...steps]: DataPath, isInt: boolean): Float64Array {
  const value = getOwnProperty(data, name);
  if (value === undefined && !steps.includes(0)) {
    const suggestion = suggestName(
      name,
      Object.keys(data).filter((key) => key !== name),
    );
    throw new DataError(
      `The data have no variable ${name}, which the program declares.${suggestion ? ` They do have ${suggestion}.` : ""}`,
    );
  }
  try {
    return readPath([], value, steps, isInt);
  } catch (error) {
    throw error instanceof DataMismatch ? new DataError(`In the data, ${error.formatMessage(name)}`) : error;
  }
}
