// Reads the data block, and makes the data immutable for the entries.
import { bool, createPinned, isConstant, type Kind, type Node } from "../ir/node.js";
import type { Argument, Literal } from "../ir/statement.js";
import { getElementKind, getLayoutShape, isComplexLayout, type Layout } from "./declarations.js";
import type { Emitter } from "./emitter.js";
import {
  computeStrides,
  createComplex,
  createScalar,
  createTuple,
  evaluateIfScalar,
  mapLeaves,
  type Tensor,
  type Value,
} from "./value.js";

/** Calls a method of the runtime's `Host`. */
export function emitHostCall(
  emitter: Emitter,
  name: string,
  args: Argument[],
  result?: [kind: Kind, name: string],
): Node | undefined {
  const node = result && createPinned(...result);
  emitter.ir.emit({ op: "call", callee: { form: "host", name }, args, result: node });
  return node;
}

/** `path` locates the value in the data: the variable's name, then alternately array sizes and tuple keys. */
export function lowerDataRead(
  emitter: Emitter,
  name: string,
  layout: Layout,
  path: Literal[] = [name],
  outer: Node[] = [],
): Value {
  if (layout.kind === "tuple") {
    const { arrayDims, parts: elements } = layout;
    return createTuple(
      ...elements.map((element, k) =>
        lowerDataRead(emitter, name, element, [...path, ...arrayDims, String(k + 1)], [...outer, ...arrayDims]),
      ),
    );
  }
  const [kind, shape] = [getElementKind(layout), getLayoutShape(layout, outer)];
  const readComponent = (...component: string[]): Tensor => {
    const literal: Argument = { form: "literal", literal: [...path, ...getLayoutShape(layout).dims, ...component] };
    const method = kind === "int" ? "readInt" : "readReal";
    if (shape.dims.length === 0) return createScalar(emitHostCall(emitter, method, [literal], [kind, name])!);
    const pointer = emitHostCall(emitter, `${method}s`, shape.isMatrix ? [literal, bool(true)] : [literal], [
      "int",
      name,
    ])!;
    return emitter.createView(kind, shape, { variable: undefined, pointer, strides: computeStrides(shape) });
  };
  return isComplexLayout(layout) ? createComplex(readComponent("real"), readComponent("imag")) : readComponent();
}

/** Returns `value` in a form that other procedures can read. It must not be assigned again. */
export function freezeValue(emitter: Emitter, name: string, value: Value): Value {
  return mapLeaves(value, (leaf) => {
    if (leaf.storage && leaf.dims.length > 0)
      return emitter.createView(leaf.kind, leaf, { ...leaf.storage, variable: undefined });
    const node = evaluateIfScalar(leaf).at();
    // An int keeps its expression, so that equal sizes remain the same node.
    if (isConstant(node) || node.op === "pinned" || node.kind === "int") return createScalar(node);
    const result = createPinned(node.kind, name);
    emitter.ir.emit({ op: "define", result, value: node });
    return createScalar(result);
  });
}
