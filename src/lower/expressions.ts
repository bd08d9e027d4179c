// Lowers expressions to values.
import type { Expression, Index, Type } from "../checker/typed-tree.js";
import { containsOnlyInts } from "../checker/types.js";
import { bool, createConstant, int, real, type Node } from "../ir/node.js";
import { add, not, toBool, toReal } from "../ir/operators.js";
import { lowerCall } from "./calls.js";
import { createEmitter, type Context } from "./context.js";
import type { Emitter } from "./emitter.js";
import { getSubtensor, indexValue, type Selector } from "./indexing.js";
import { MergedValue } from "./merged-value.js";
import {
  asScalar,
  asTensor,
  createComplex,
  createScalar,
  createTensor,
  createTuple,
  evaluateIfScalar,
  mapElements,
  mapLeaves,
  zipLeaves,
  type CompositeValue,
  type Tensor,
  type Value,
} from "./value.js";

export function isData(context: Context, e: Expression): boolean {
  if (containsOnlyInts(e.type)) return true;
  const areAllData = (operands: readonly Expression[]): boolean =>
    operands.every((element) => isData(context, element));
  switch (e.kind) {
    case "variable":
      return context.bindings.get(e.symbol)!.isData;
    case "target":
      return false;
    case "promote":
      return isData(context, e.value);
    case "index":
    case "project":
      return isData(context, e.base);
    case "call":
      return areAllData(e.args);
    case "conditional":
      return areAllData([e.thenBranch, e.elseBranch]);
    case "array":
    case "row":
    case "tuple":
      return areAllData(e.elements);
    default:
      return true;
  }
}

export function promoteValue(value: Value, to: Type): Value {
  if (to.kind === "array") return promoteValue(value, to.element);
  if (to.kind === "tuple")
    return createTuple(...(value as CompositeValue).parts.map((element, k) => promoteValue(element, to.elements[k])));
  if (value.form !== "tensor" || to.kind === "int") return value;
  const reals = value.kind === "real" ? value : mapElements(value, toReal);
  return to.kind.startsWith("complex")
    ? createComplex(
        reals,
        createTensor("real", value, () => real(0)),
      )
    : reals;
}

/** Returns the name by which messages refer to `e`. */
export function describeExpression(e: Expression): string {
  if (e.kind === "variable") return e.symbol.name;
  if (e.kind === "project") return `${describeExpression(e.base)}.${e.elementIndex + 1}`;
  return e.kind === "index" ? `${describeExpression(e.base)}[…]` : "the value";
}

export const lowerScalar = (context: Context, e: Expression): Node => asScalar(lowerExpression(context, e));
export const lowerCondition = (context: Context, e: Expression): Node => toBool(lowerScalar(context, e));

/** `prepareIndices` converts the array of a multiple index. By default it materializes the array. */
export function lowerSelector(
  context: Context,
  emitter: Emitter,
  indexSyntax: Index,
  prepareIndices = (x: Tensor) => emitter.materialize(x),
): Selector {
  if (indexSyntax.kind === "single") return { kind: "single", index: lowerScalar(context, indexSyntax.index) };
  if (indexSyntax.kind === "multiple")
    return { kind: "multiple", indices: prepareIndices(asTensor(lowerExpression(context, indexSyntax.indices))) };
  const [from, to] = [indexSyntax.from, indexSyntax.to].map((end) => end && lowerScalar(context, end));
  return { kind: "range", from, to };
}

/** Stacks values of equal shape along a new first dimension. */
export function stackValues(emitter: Emitter, elements: readonly Value[], isMatrix?: boolean): Value {
  return zipLeaves(elements, (...leaves) => {
    const [first] = leaves;
    for (const leaf of leaves.slice(1)) emitter.checkSameShape("an element", leaf, "the first element", first);
    const kind = leaves.some((leaf) => leaf.kind === "real") ? "real" : "int";
    const stacked = emitter.allocate(
      "list",
      { dims: [int(leaves.length), ...first.dims], isMatrix: isMatrix ?? first.isMatrix },
      kind,
    );
    leaves.forEach((leaf, k) => emitter.fill(getSubtensor(emitter, stacked, int(k)), leaf));
    return stacked;
  });
}

export function readCurrentTarget({ ir, target, callerTarget }: Context): Node {
  return add(callerTarget ?? real(0), ir.read(target));
}

export function lowerExpression(context: Context, e: Expression): Value {
  const { ir } = context;
  const lowerOperand = (inner: Expression): Value => lowerExpression(context, inner);
  switch (e.kind) {
    case "number":
      return createScalar(createConstant(e.type.kind === "int" ? "int" : "real", e.value));
    case "imaginary":
      return createComplex(createScalar(real(0)), createScalar(real(e.value)));
    case "variable":
      return mapLeaves(context.bindings.get(e.symbol)!.value, evaluateIfScalar);
    case "target":
      return createScalar(readCurrentTarget(context));
    case "promote":
      return promoteValue(lowerOperand(e.value), e.type);
    case "call":
      return lowerCall(context, e, e.span, e.type)!;
    case "and":
    case "or": {
      const left = lowerCondition(context, e.left);
      const result = ir.declareScalar("condition", bool(e.kind === "or"));
      ir.branch(e.kind === "and" ? left : not(left), () => ir.write(result, lowerCondition(context, e.right)));
      return createScalar(ir.read(result));
    }
    case "conditional": {
      const result = new MergedValue(createEmitter(context, e.span), "selected", e.type);
      // Nested conditionals share one result, or each would copy the result of the next.
      const lowerBranches = (branch: Expression): void =>
        branch.kind === "conditional"
          ? ir.branch(
              lowerCondition(context, branch.test),
              () => lowerBranches(branch.thenBranch),
              () => lowerBranches(branch.elseBranch),
            )
          : result.set(lowerOperand(branch));
      lowerBranches(e);
      return result.get();
    }
    case "index": {
      const emitter = createEmitter(context, e.span);
      const base = lowerOperand(e.base);
      return mapLeaves(
        indexValue(
          emitter,
          describeExpression(e.base),
          base,
          e.indices.map((indexSyntax) => lowerSelector(context, emitter, indexSyntax)),
        ),
        evaluateIfScalar,
      );
    }
    case "project":
      return (lowerOperand(e.base) as CompositeValue).parts[e.elementIndex];
    case "tuple":
      return createTuple(...e.elements.map(lowerOperand));
    case "array":
      return stackValues(createEmitter(context, e.span), e.elements.map(lowerOperand));
    case "row": {
      if (e.elements.length === 0) return createTensor("real", { dims: [int(0)], isMatrix: false }, () => real(NaN));
      return promoteValue(
        stackValues(createEmitter(context, e.span), e.elements.map(lowerOperand), e.type.kind.endsWith("matrix")),
        e.type,
      );
    }
  }
}
