// Declared sizes, and the variables that they describe.
import { referencesSymbol } from "../checker/tree-queries.js";
import type { BaseKind, Constraint, Declaration, SizedType } from "../checker/typed-tree.js";
import { int, real, type Node } from "../ir/node.js";
import type { Span } from "../parser/diagnostic.js";
import { assignValue } from "./assignment.js";
import { createEmitter, type Context } from "./context.js";
import type { Emitter } from "./emitter.js";
import { lowerExpression, lowerScalar } from "./expressions.js";
import {
  createComplex,
  createTensor,
  createTuple,
  getLeaves,
  SCALAR_SHAPE,
  type ElementKind,
  type Shape,
  type Tensor,
  type Value,
} from "./value.js";

export type LocatedDeclaration = Declaration & { readonly span: Span };

export interface BaseLayout {
  readonly kind: BaseKind;
  readonly arrayDims: readonly Node[];
  readonly sizes: readonly Node[];
  readonly constraint: Constraint;
}

/** A declared type with its sizes evaluated. */
export type Layout =
  BaseLayout | { readonly kind: "tuple"; readonly arrayDims: readonly Node[]; readonly parts: readonly Layout[] };

export const getElementKind = ({ kind }: BaseLayout): ElementKind => (kind === "int" ? "int" : "real");
export const isComplexLayout = ({ kind }: Layout): boolean => kind.startsWith("complex");

/** Returns the shape of a tensor of this layout, nested in arrays of tuples whose sizes are `outer`. */
export const getLayoutShape = ({ arrayDims, sizes }: BaseLayout, outer: readonly Node[] = []): Shape => ({
  dims: [...outer, ...arrayDims, ...sizes],
  isMatrix: sizes.length === 2,
});

export function lowerLayout(context: Context, { symbol, sizedType: sized, span }: LocatedDeclaration): Layout {
  const emitter = createEmitter(context, span);
  const lowerType = (type: SizedType, outer: Node[], arrayDims: Node[]): Layout => {
    if (type.kind === "array") return lowerType(type.element, outer, [...arrayDims, lowerScalar(context, type.size)]);
    if (type.kind === "tuple")
      return {
        kind: "tuple",
        arrayDims,
        parts: type.elements.map((element) => lowerType(element, [...outer, ...arrayDims], [])),
      };
    const layout = { ...type, arrayDims, sizes: type.sizes.map((size) => lowerScalar(context, size)) };
    emitter.checkSizes(symbol.name, getLayoutShape(layout, outer).dims);
    return layout;
  };
  return lowerType(sized, [], []);
}

function createValue(emitter: Emitter, name: string, layout: Layout, outer: readonly Node[] = []): Value {
  if (layout.kind === "tuple")
    return createTuple(
      ...layout.parts.map((element, k) =>
        createValue(emitter, `${name}_${k + 1}`, element, [...outer, ...layout.arrayDims]),
      ),
    );
  const { ir } = emitter;
  const [kind, shape] = [getElementKind(layout), getLayoutShape(layout, outer)];
  const createLeaf = (suffix: string): Tensor => {
    if (shape.dims.length > 0) return emitter.allocate(name + suffix, shape, kind);
    const variable = ir.declareScalar(name + suffix, kind === "int" ? int(0) : real(0));
    const set = (_: readonly Node[], value: Node): void => {
      if (value.latestDefinitionId > 0) value.name ??= variable.name;
      ir.write(variable, value);
      if (emitter.isReadable && value.args.length > 0) ir.emit({ op: "note", assignment: { variable, value } });
    };
    return { ...createTensor(kind, SCALAR_SHAPE, () => ir.read(variable)), set };
  };
  return isComplexLayout(layout) ? createComplex(createLeaf("_re"), createLeaf("_im")) : createLeaf("");
}

export function declareVariable(
  context: Context,
  declaration: LocatedDeclaration,
  layout = lowerLayout(context, declaration),
): void {
  const { symbol, value: initial, span } = declaration;
  const emitter = createEmitter(context, span);
  const value = createValue(emitter, symbol.name, layout);
  context.bindings.set(symbol, { value, isData: context.localsAreData });
  // As in Stan, an unassigned element is NaN, or the minimum int.
  if (!initial || referencesSymbol(initial, symbol))
    for (const leaf of getLeaves(value))
      emitter.fill(leaf, { at: () => (leaf.kind === "int" ? int(-(2 ** 31)) : real(NaN)) });
  if (initial) assignValue(emitter, symbol.name, value, lowerExpression(context, initial));
}
