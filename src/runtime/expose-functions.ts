// A program's own functions as JavaScript functions, which choose among overloads by the shapes of their arguments.
import { DataError } from "../support/errors.js";
import { isList } from "./data/input-values.js";
import type { Host } from "./host.js";
import { FunctionCaller, type FunctionOptions } from "./function-caller.js";

/** A vector, a matrix or an array is a list of `element`. */
export type ArgumentType =
  "int" | "real" | "complex" | { readonly element: ArgumentType } | { readonly elements: readonly ArgumentType[] };

export interface FunctionCode<Library = never> {
  readonly name: string;
  /** Such as "scale(vector, real)". */
  readonly signature: string;
  readonly parameters: readonly (readonly [name: string, type: ArgumentType])[];
  /** Reads the arguments as data, and outputs the target and the result. */
  build(host: Host, library: Library): unknown;
}

/** Arguments and results are shaped like CmdStan's JSON. */
export type StanFunctions = Readonly<Record<string, (...args: unknown[]) => unknown>>;

export type ExposedFunctions<Functions = StanFunctions> = Functions & {
  /** The sum of all that calls of `_lp` and `_jacobian` functions have added. */
  target(): number;
};

/**
 * Appends the sizes of `value` to `sizes`, taking each from the first element. Returns the number of int-to-real
 * promotions that convert `value` to `type`, or Infinity if none do. An `undefined` value is the element of an empty
 * container, and matches any type.
 */
function countPromotions(value: unknown, type: ArgumentType, sizes: number[]): number {
  const isAbsent = value === undefined;
  if (typeof type === "object" && "element" in type) {
    if (!isAbsent && !isList(value)) return Infinity;
    const list = isAbsent ? [] : Array.from(value);
    sizes.push(list.length);
    return list.reduce<number>(
      (max, item) => Math.max(max, item === undefined ? Infinity : countPromotions(item, type.element, [])),
      countPromotions(list[0], type.element, sizes),
    );
  }
  if (typeof type === "object") {
    const isTuple = typeof value === "object" && value !== null && !isList(value);
    if (!isAbsent && !(isTuple && Object.keys(value).length === type.elements.length)) return Infinity;
    const countElementPromotions = (elementType: ArgumentType, index: number): number =>
      countPromotions(value && Reflect.get(value, index + 1), elementType, sizes);
    return type.elements.reduce((count, elementType, index) => count + countElementPromotions(elementType, index), 0);
  }
  if (isAbsent) return 0;
  if (type === "complex") return isList(value) && value.length === 2 && typeof value[0] === "number" ? 0 : Infinity;
  if (typeof value !== "number") return Infinity;
  return Number.isInteger(value) ? Number(type === "real") : type === "real" ? 0 : Infinity;
}

function selectOverload<Code extends FunctionCode>(
  overloads: readonly Code[],
  args: readonly unknown[],
): [Code, sizes: number[]] {
  const matches = overloads.map((code) => {
    const sizes: number[] = [];
    const hasAllArguments = code.parameters.length === args.length && !args.includes(undefined);
    const cost = hasAllArguments
      ? code.parameters.reduce((sum, [, type], index) => sum + countPromotions(args[index], type, sizes), 0)
      : Infinity;
    return { code, sizes, cost };
  });
  const minCost = Math.min(...matches.map(({ cost }) => cost));
  const best = matches.filter(({ cost }) => cost === minCost);
  if (minCost < Infinity && best.length === 1) return [best[0].code, best[0].sizes];
  const signatures = best.map(({ code }) => code.signature);
  throw new DataError(
    minCost < Infinity
      ? `The arguments match both ${signatures.join(" and ")}. Choose one by its signature, as in functions["${signatures[0]}"].`
      : `The arguments do not match ${signatures.join(" or ")}. An int is an integer, a matrix is a list of rows, a complex number is [real, imaginary], and a tuple is {1: ..., 2: ...}.`,
  );
}

/**
 * Returns each function under its name, and each of several overloads also under its signature. `Functions` is an
 * unchecked type assertion.
 */
export function exposeFunctions<Functions = StanFunctions, Library = object>(
  codes: readonly FunctionCode<Library>[],
  library: Library,
  options: FunctionOptions = {},
): ExposedFunctions<Functions> {
  let caller: FunctionCaller | undefined;
  const createFunction =
    (overloads: readonly FunctionCode<Library>[]) =>
    (...args: unknown[]): unknown => {
      const [{ name, parameters, build }, sizes] = selectOverload(overloads, args);
      const namedArguments = Object.fromEntries(parameters.map(([name], index) => [name, args[index]]));
      caller ??= new FunctionCaller(options);
      return caller.call((host) => build(host, library), name, namedArguments, sizes);
    };
  const entries = codes.flatMap((code) => {
    const overloads = codes.filter(({ name }) => name === code.name);
    const byName = [code.name, createFunction(overloads)];
    return overloads.length > 1 ? [byName, [code.signature, createFunction([code])]] : [byName];
  });
  return { ...Object.fromEntries(entries), target: () => caller?.target ?? 0 };
}
