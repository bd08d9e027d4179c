// Applies a declaration's constraints: to constrain or unconstrain a parameter, or to validate a variable.
import type { Constraint, Expression, Structure } from "../checker/typed-tree.js";
import { int, type Node } from "../ir/node.js";
import {
  add,
  ge,
  gt,
  isFiniteReal,
  le,
  lt,
  max,
  min,
  not,
  or,
  product,
  select,
  sub,
  sum,
  toReal,
} from "../ir/operators.js";
import type { Literal, Variable } from "../ir/statement.js";
import type { Context } from "./context.js";
import { isComplexLayout, type BaseLayout, type Layout } from "./declarations.js";
import { formatIndices, toOneBased, type Emitter } from "./emitter.js";
import { lowerExpression } from "./expressions.js";
import { getSubtensor } from "./indexing.js";
import {
  constrainAffine,
  constrainBounded,
  unconstrainAffine,
  unconstrainBoundedUnchecked,
} from "./library/constraints/scalar.js";
import { getStructureTransform } from "./library/constraints/structures.js";
import {
  asTensor,
  computeAddress,
  computeStrides,
  createComplex,
  createScalar,
  createTuple,
  createVectorShape,
  evaluateIfScalar,
  getLeaves,
  type CompositeValue,
  type Shape,
  type Tensor,
  type Value,
} from "./value.js";

const isStructure = (constraint: Constraint): constraint is { readonly kind: Structure } =>
  !["none", "bounds", "affine"].includes(constraint.kind);
const createArrayShape = (dims: readonly Node[]): Shape => ({ dims, isMatrix: false });

/** The unconstrained size of one element of the layout's array. */
function computeUnconstrainedElementSize(emitter: Emitter, layout: Layout): Node {
  if (layout.kind === "tuple") return sum(layout.parts.map((element) => computeUnconstrainedSize(emitter, element)));
  if (isStructure(layout.constraint))
    return getStructureTransform(layout.constraint.kind).getUnconstrainedSize(emitter, layout.sizes);
  return product([...layout.sizes, isComplexLayout(layout) ? 2 : 1]);
}

export const computeUnconstrainedSize = (emitter: Emitter, layout: Layout): Node =>
  product([...layout.arrayDims, computeUnconstrainedElementSize(emitter, layout)]);

/** What each size loses on the unconstrained scale, for the matrix types that are matrices there too. */
const MATRIX_SIZE_DECREMENTS: Partial<Record<Structure, readonly number[]>> = {
  sum_to_zero_matrix: [1, 1],
  column_stochastic_matrix: [1, 0],
  row_stochastic_matrix: [0, 1],
};

/** Whether a parameter's unconstrained values correspond one to one, and in order, to its output columns. */
export const hasOutputLayout = (layout: Layout): boolean =>
  layout.kind !== "tuple" &&
  !isStructure(layout.constraint) &&
  (layout.arrayDims.length === 0 || layout.arrayDims.length + layout.sizes.length === 1);

/** Returns the parameter's `UnconstrainedShape` (see abi/unconstrained-shape.ts), with nodes for its sizes. */
export function describeUnconstrainedShape(emitter: Emitter, layout: Layout): Literal {
  const { arrayDims } = layout;
  if (layout.kind === "tuple")
    return [arrayDims, [], layout.parts.map((element) => describeUnconstrainedShape(emitter, element))];
  const { constraint, sizes } = layout;
  if (!isStructure(constraint)) return [arrayDims, sizes, ...(isComplexLayout(layout) ? ["complex"] : [])];
  const matrixDims = MATRIX_SIZE_DECREMENTS[constraint.kind]?.map((decrement, axis) => sub(sizes[axis], decrement));
  return [arrayDims, matrixDims ?? [computeUnconstrainedElementSize(emitter, layout)]];
}

/**
 * Returns a function from an element's indices to its bounds. A bound is a scalar, or has the trailing sizes of
 * `shape`.
 */
function lowerBounds(
  context: Context,
  emitter: Emitter,
  name: string,
  shape: Shape,
  bounds: (Expression | undefined)[],
): (indices: Node[]) => (Node | undefined)[] {
  const tensors = bounds.map((bound) => bound && asTensor(lowerExpression(context, bound)));
  const takeTrailing = <T>(items: readonly T[], { dims }: Tensor): T[] => items.slice(items.length - dims.length);
  for (const bound of tensors)
    if (bound)
      emitter.checkSameShape(`a constraint on ${name}`, bound, name, createArrayShape(takeTrailing(shape.dims, bound)));
  return (indices) => tensors.map((bound) => bound?.at(...takeTrailing(indices, bound)));
}

/** The memory of unconstrained values that are nested in arrays whose sizes are `dims`. */
interface UnconstrainedStorage {
  readonly variable: Variable;
  readonly pointer: Node;
  readonly dims: readonly Node[];
  readonly strides: readonly Node[];
}

/** Extends `outer` with the array dimensions of `layout`, which is a variable's or a tuple element's. */
function getUnconstrainedStorage(emitter: Emitter, layout: Layout, outer: UnconstrainedStorage): UnconstrainedStorage {
  const strides = [
    ...outer.strides,
    ...computeStrides(createArrayShape(layout.arrayDims), computeUnconstrainedElementSize(emitter, layout)),
  ];
  return { ...outer, dims: [...outer.dims, ...layout.arrayDims], strides };
}

function getTupleElementStorage(
  emitter: Emitter,
  parts: readonly Layout[],
  k: number,
  region: UnconstrainedStorage,
): UnconstrainedStorage {
  const offset = sum(parts.slice(0, k).map((preceding) => computeUnconstrainedSize(emitter, preceding)));
  return getUnconstrainedStorage(emitter, parts[k], { ...region, pointer: add(region.pointer, offset) });
}

/** Returns the unconstrained vector of the structure at `indices` in an array of structures. */
const getUnconstrainedVector = (
  emitter: Emitter,
  layout: BaseLayout,
  region: UnconstrainedStorage,
  indices: readonly Node[],
): Tensor =>
  emitter.createView("real", createVectorShape(computeUnconstrainedElementSize(emitter, layout)), {
    variable: region.variable,
    pointer: computeAddress(region, indices),
    strides: [int(1)],
  });

/**
 * Returns one unconstrained value per element. For a complex type, `component` selects real (0) or imaginary (1) parts.
 */
function getUnconstrainedElements(
  emitter: Emitter,
  layout: BaseLayout,
  region: UnconstrainedStorage,
  component: number,
): Tensor {
  const { sizes } = layout;
  const isMatrix = sizes.length === 2;
  const inner = computeStrides({ dims: sizes, isMatrix }, int(isComplexLayout(layout) ? 2 : 1));
  const storage = {
    variable: region.variable,
    pointer: add(region.pointer, component),
    strides: [...region.strides, ...inner],
  };
  return emitter.createView("real", { dims: [...region.dims, ...sizes], isMatrix }, storage);
}

function getTransformArguments(constraint: Constraint): (Expression | undefined)[] {
  if (constraint.kind === "bounds") return [constraint.lower, constraint.upper];
  return constraint.kind === "affine" ? [constraint.offset, constraint.multiplier] : [];
}

function constrainBase(
  context: Context,
  emitter: Emitter,
  name: string,
  layout: BaseLayout,
  region: UnconstrainedStorage,
): Value {
  const { constraint, sizes } = layout;
  const shape = { dims: [...region.dims, ...sizes], isMatrix: sizes.length === 2 };
  const addLogJacobian = (term: Node): void => context.ir.increment(context.target, select(context.jacobian, term, 0));
  if (isStructure(constraint)) {
    const out = emitter.allocate(name, shape);
    emitter.forEach(createArrayShape(region.dims), (...indices) => {
      const values = getUnconstrainedVector(emitter, layout, region, indices);
      getStructureTransform(constraint.kind).constrain(
        emitter,
        values,
        getSubtensor(emitter, out, ...indices),
        addLogJacobian,
      );
    });
    return out;
  }
  const constrainComponent = (component: number): Tensor => {
    const values = getUnconstrainedElements(emitter, layout, region, component);
    if (constraint.kind === "none") return evaluateIfScalar(values);
    const transform = constraint.kind === "bounds" ? constrainBounded : constrainAffine;
    const getBounds = lowerBounds(context, emitter, name, shape, getTransformArguments(constraint));
    const at = (...indices: Node[]): Node => {
      const [first, second] = getBounds(indices).map((bound) => bound && toReal(bound));
      const unconstrained = values.at(...indices);
      if (indices.length === 0) unconstrained.name ??= `${name}_unconstrained`;
      const { value, logJacobian } = transform(emitter, name, unconstrained, first, second);
      addLogJacobian(logJacobian);
      return value;
    };
    return shape.dims.length === 0 ? createScalar(at()) : emitter.copy({ ...values, at }, name);
  };
  return isComplexLayout(layout) ? createComplex(constrainComponent(0), constrainComponent(1)) : constrainComponent(0);
}

/** Returns the parameter whose unconstrained values start at `pointer`, and adds its log Jacobian to the target. */
export function constrainParameter(
  context: Context,
  emitter: Emitter,
  name: string,
  layout: Layout,
  variable: Variable,
  pointer: Node,
): Value {
  const visit = (element: Layout, region: UnconstrainedStorage): Value =>
    element.kind === "tuple"
      ? createTuple(
          ...element.parts.map((inner, k) => visit(inner, getTupleElementStorage(emitter, element.parts, k, region))),
        )
      : constrainBase(context, emitter, name, element, region);
  return visit(layout, getUnconstrainedStorage(emitter, layout, { variable, pointer, dims: [], strides: [] }));
}

function unconstrainBase(
  context: Context,
  emitter: Emitter,
  name: string,
  layout: BaseLayout,
  value: Value,
  region: UnconstrainedStorage,
  isRounded: Node,
): void {
  const { constraint } = layout;
  if (isStructure(constraint))
    return emitter.forEach(createArrayShape(region.dims), (...indices) => {
      const transform = getStructureTransform(constraint.kind);
      const [elementValue, out] = [
        getSubtensor(emitter, asTensor(value), ...indices),
        getUnconstrainedVector(emitter, layout, region, indices),
      ];
      const subject = [name, ...formatIndices(toOneBased(indices))];
      emitter.ir.branch(not(isRounded), () => transform.validate(emitter, subject, elementValue));
      transform.unconstrain(emitter, elementValue, out, isRounded);
      const problem = ` is on the edge of what a ${constraint.kind} allows, as with an element of 0, but must be inside it`;
      emitter.forEach(out, (k) => emitter.emitDomainCheck(or(isRounded, isFiniteReal(out.at(k))), ...subject, problem));
    });
  getLeaves(value).forEach((leaf, component) => {
    const getBounds = lowerBounds(context, emitter, name, leaf, getTransformArguments(constraint));
    const at = (...indices: Node[]): Node => {
      const [first, second] = getBounds(indices).map((bound) => bound && toReal(bound));
      let element = leaf.at(...indices);
      if (constraint.kind === "affine") return unconstrainAffine(emitter, name, element, first, second);
      const checkBound = (condition: Node, side: string, bound: Node): void =>
        emitter.checkValue(or(isRounded, condition), name, toOneBased(indices), element, side, bound);
      if (first) checkBound(gt(element, first), "above ", first);
      if (second) checkBound(lt(element, second), "below ", second);
      if (first) element = max(element, first);
      return unconstrainBoundedUnchecked(second ? min(element, second) : element, first, second);
    };
    emitter.fill(getUnconstrainedElements(emitter, layout, region, component), { at });
  });
}

/**
 * The inverse of `constrainParameter`: writes unconstrained values from `pointer`, and rejects a `value` for which they
 * are not finite. If the bool node `isRounded` is true, it instead projects `value` onto a valid one, and the caller
 * checks the distance.
 */
export function unconstrainParameter(
  context: Context,
  emitter: Emitter,
  name: string,
  layout: Layout,
  value: Value,
  { variable, pointer }: Pick<UnconstrainedStorage, "variable" | "pointer">,
  isRounded: Node,
): void {
  const visit = (label: string, element: Layout, elementValue: Value, region: UnconstrainedStorage): void =>
    element.kind === "tuple"
      ? element.parts.forEach((inner, k) =>
          visit(
            `${label}.${k + 1}`,
            inner,
            (elementValue as CompositeValue).parts[k],
            getTupleElementStorage(emitter, element.parts, k, region),
          ),
        )
      : unconstrainBase(context, emitter, label, element, elementValue, region, isRounded);
  visit(name, layout, value, getUnconstrainedStorage(emitter, layout, { variable, pointer, dims: [], strides: [] }));
}

/** Rejects a `value` that violates its declared constraints. */
export function validateVariable(context: Context, emitter: Emitter, name: string, layout: Layout, value: Value): void {
  if (layout.kind === "tuple")
    return layout.parts.forEach((element, k) =>
      validateVariable(context, emitter, `${name}.${k + 1}`, element, (value as CompositeValue).parts[k]),
    );
  const { constraint, sizes } = layout;
  if (constraint.kind === "none" || constraint.kind === "affine") return;
  const leaf = asTensor(value);
  if (constraint.kind !== "bounds")
    return emitter.forEach(createArrayShape(leaf.dims.slice(0, -sizes.length)), (...indices) =>
      getStructureTransform(constraint.kind).validate(
        emitter,
        [name, ...formatIndices(toOneBased(indices))],
        getSubtensor(emitter, leaf, ...indices),
      ),
    );
  const getBounds = lowerBounds(context, emitter, name, leaf, [constraint.lower, constraint.upper]);
  emitter.forEach(leaf, (...indices) => {
    const [element, [lower, upper]] = [leaf.at(...indices), getBounds(indices)];
    if (lower) emitter.checkValue(ge(element, lower), name, toOneBased(indices), element, "at least ", lower);
    if (upper) emitter.checkValue(le(element, upper), name, toOneBased(indices), element, "at most ", upper);
  });
}
