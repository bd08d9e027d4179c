// A notation for families of signatures, such as "T, int => T for vector|any[][*]".
//   a|b        either type              data a     a data-only argument
//   a[]        an array of a            a[*]       a, or an array of it with any number of dimensions
//   T          each type after "for"    T:real     T modified by `TYPE_MODIFIERS` below
//   (a, b)     a tuple, as a result
import type { FormalParameter, Signature } from "../signature.js";
import type { BaseKind, Type } from "../typed-tree.js";
import { createArrayType, getArrayRank, getInnermostType, getKindRank, INT_TYPE, toComplexType } from "../types.js";

/** Names, separated by spaces, and the patterns that each of them has. A name may be in several families. */
export type SignatureFamily = readonly [names: string, ...patterns: string[]];

const TYPE_ALIASES: Readonly<Record<string, string>> = {
  ints: "int|int[]",
  sequence: "real[]|vector|row_vector",
  reals: "real|sequence",
  vectors: "vector|row_vector|vector[]|row_vector[]",
  dense: "vector|row_vector|matrix",
  complex_dense: "complex_vector|complex_row_vector|complex_matrix",
  numeric: "real|dense",
  complex_numeric: "complex|complex_dense",
  any: "int|numeric|complex_numeric",
};

const replaceInnermostKind = (type: Type, kind: string): Type =>
  createArrayType({ kind: kind as BaseKind }, getArrayRank(type));

const TYPE_MODIFIERS: Readonly<Record<string, (type: Type) => Type>> = {
  complex: toComplexType,
  real: (type) => replaceInnermostKind(type, getInnermostType(type).kind.replace(/^complex_?/, "") || "real"),
  /** An int array with the same total number of dimensions. */
  int: (type) => createArrayType(INT_TYPE, getArrayRank(type) + getKindRank(getInnermostType(type).kind)),
  vector: (type) => replaceInnermostKind(type, "vector"),
  matrix: (type) => replaceInnermostKind(type, "matrix"),
};

/** Returns `patterns`, followed by a copy of each with complex types substituted for real types. */
export function addComplexPatterns(...patterns: string[]): string[] {
  const complex = (word: string): string => (word === "real" ? "complex" : `complex_${word}`);
  const realTypePattern = /\b(real|vector|row_vector|matrix|dense|numeric)\b/g;
  return [...patterns, ...patterns.map((pattern) => pattern.replace(realTypePattern, complex))];
}

function expandTypes(text: string, maxRank: number, variable?: Type): Type[] {
  if (text.startsWith("(")) {
    const elements = text.slice(1, -1).split(", ");
    return [{ kind: "tuple", elements: elements.flatMap((element) => expandTypes(element, maxRank, variable)) }];
  }
  return text.split("|").flatMap((term) => {
    const [, word, modifier, fixedDimensions, anyDimensions] = /^(\w+)(?::(\w+))?((?:\[\])*)(\[\*\])?$/.exec(term)!;
    const bases =
      word === "T" ? [variable!] : word in TYPE_ALIASES ? expandTypes(TYPE_ALIASES[word], 0) : [{ kind: word } as Type];
    const minRank = fixedDimensions.length / 2;
    const count = anyDimensions ? Math.max(1, maxRank - minRank + 1) : 1;
    return Array.from({ length: count }, (_, extra) =>
      bases.map((base) => createArrayType(modifier ? TYPE_MODIFIERS[modifier](base) : base, minRank + extra)),
    ).flat();
  });
}

/** Every signature of a pattern, where `[*]` goes up to `maxRank` dimensions. */
export function expandPattern(pattern: string, maxRank = 0): Signature[] {
  const [args, result, range] = pattern.split(/ ?=> | for /);
  return (range ? expandTypes(range, maxRank) : [undefined]).flatMap((variable) => {
    let lists: FormalParameter[][] = [[]];
    for (const arg of args ? args.split(", ") : []) {
      const dataOnly = arg.startsWith("data ");
      const parameters = expandTypes(arg.replace("data ", ""), maxRank, variable).map((type) => ({ type, dataOnly }));
      lists = lists.flatMap((list) => parameters.map((parameter) => [...list, parameter]));
    }
    const [returnType] = expandTypes(result, maxRank, variable);
    return lists.map((parameters) => ({ parameters, returnType }));
  });
}

/** A list of `count` arguments of one type. */
export const repeatType = (type: string, count: number): string => Array<string>(count).fill(type).join(", ");

/** Every combination `name_suffix` of the space-separated `names` and `suffixes`. */
export const appendSuffixes = (names: string, suffixes: string): string =>
  names.replace(/\w+/g, (name) => suffixes.replace(/\w+/g, (suffix) => `${name}_${suffix}`));
