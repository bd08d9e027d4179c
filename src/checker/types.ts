// Type queries and promotion.
import type { BaseKind, Expression, Type } from "./typed-tree.js";

export const INT_TYPE: Type = { kind: "int" };
export const REAL_TYPE: Type = { kind: "real" };

const COMPLEX_KINDS: Partial<Record<Type["kind"], BaseKind>> = {
  int: "complex",
  real: "complex",
  vector: "complex_vector",
  row_vector: "complex_row_vector",
  matrix: "complex_matrix",
};

export function createArrayType(element: Type, rank = 1): Type {
  let type = element;
  for (let i = 0; i < rank; i++) type = { kind: "array", element: type };
  return type;
}

/** The element type of `type` after all array dimensions are removed. */
export const getInnermostType = (type: Type): Type => (type.kind === "array" ? getInnermostType(type.element) : type);

export const getArrayRank = (type: Type): number => (type.kind === "array" ? 1 + getArrayRank(type.element) : 0);

/** The number of dimensions of `kind`: 1 for any vector, 2 for any matrix, and otherwise 0. */
export const getKindRank = (kind: Type["kind"]): number =>
  kind.endsWith("matrix") ? 2 : kind.endsWith("vector") ? 1 : 0;

export const isScalar = ({ kind }: Type): boolean => kind === "int" || kind === "real" || kind === "complex";

export const isComplex = (type: Type): boolean => getInnermostType(type).kind.startsWith("complex");

/** The base kinds in `type`, recursively through arrays and tuples. */
export function getLeafKinds(type: Type): BaseKind[] {
  if (type.kind === "array") return getLeafKinds(type.element);
  return type.kind === "tuple" ? type.elements.flatMap(getLeafKinds) : [type.kind];
}

export const containsOnlyInts = (type: Type): boolean => getLeafKinds(type).every((kind) => kind === "int");

/** The scalar element type of `type`, which must not contain a tuple. */
export const getScalarType = (type: Type): Type =>
  isComplex(type) ? { kind: "complex" } : getInnermostType(type).kind === "int" ? INT_TYPE : REAL_TYPE;

/** The type with the shape of `type` and complex elements. */
export const toComplexType = (type: Type): Type =>
  type.kind === "array" ? createArrayType(toComplexType(type.element)) : replaceKind(type, COMPLEX_KINDS[type.kind]);

const replaceKind = (type: Type, kind: BaseKind | undefined): Type => (kind ? { kind } : type);

/** Formats `type` in Stan syntax, such as `array[,] real`. */
export function formatType(type: Type): string {
  if (type.kind === "array")
    return `array[${",".repeat(getArrayRank(type) - 1)}] ${formatType(getInnermostType(type))}`;
  if (type.kind === "tuple")
    return `tuple(${type.elements.map(formatType).join(", ")}${type.elements.length > 1 ? "" : ","})`;
  return type.kind;
}

/**
 * The number of promotions (int to real, real to complex) from `from` to `to`, or Infinity if there is no promotion.
 */
export function getPromotionCost(from: Type, to: Type): number {
  if (from.kind === "array") return to.kind === "array" ? getPromotionCost(from.element, to.element) : Infinity;
  if (from.kind === "tuple") return to.kind === "tuple" ? getTotalPromotionCost(from.elements, to.elements) : Infinity;
  if (from.kind === to.kind) return 0;
  if (from.kind === "int") return 1 + getPromotionCost(REAL_TYPE, to);
  return COMPLEX_KINDS[from.kind] === to.kind ? 1 : Infinity;
}

export function getTotalPromotionCost(from: readonly Type[], to: readonly Type[]): number {
  if (from.length !== to.length) return Infinity;
  return from.reduce((cost, type, i) => cost + getPromotionCost(type, to[i]), 0);
}

export const isSameType = (a: Type, b: Type): boolean => getPromotionCost(a, b) === 0;

export const canPromote = (from: Type, to: Type): boolean => getPromotionCost(from, to) < Infinity;

/** The least upper bound of `a` and `b` under promotion, if there is one. */
export function findCommonType(a: Type, b: Type): Type | undefined {
  if (a.kind === "array" && b.kind === "array") {
    const element = findCommonType(a.element, b.element);
    return element && createArrayType(element);
  }
  if (a.kind === "tuple" && b.kind === "tuple" && a.elements.length === b.elements.length) {
    const elements = a.elements.map((element, i) => findCommonType(element, b.elements[i]));
    return elements.every((element) => element !== undefined) ? { kind: "tuple", elements } : undefined;
  }
  return canPromote(a, b) ? b : canPromote(b, a) ? a : undefined;
}

/** Wraps `value` in a promotion unless it already has `type`. Requires `canPromote(value.type, type)`. */
export const promoteExpression = (value: Expression, type: Type): Expression =>
  isSameType(value.type, type) ? value : { kind: "promote", value, type, span: value.span };
