// Assignment. The right side is computed in full before anything is written, as in Stan.
import { getAssignedSymbols, referencesSymbol } from "../checker/tree-queries.js";
import type { Expression } from "../checker/typed-tree.js";
import type { Span } from "../parser/diagnostic.js";
import { createEmitter, type Context } from "./context.js";
import type { Emitter } from "./emitter.js";
import { describeExpression, lowerExpression, lowerSelector } from "./expressions.js";
import { indexValue } from "./indexing.js";
import { createTuple, getLeaves, mapLeaves, type CompositeValue, type Value } from "./value.js";

export function assignValue(emitter: Emitter, name: string, target: Value, value: Value): void {
  const sources = getLeaves(value);
  getLeaves(target).forEach((leaf, k) => {
    emitter.checkSameShape(name, leaf, "the value assigned to it", sources[k]);
    emitter.fill(leaf, sources[k]);
  });
}

export function lowerAssignment(context: Context, target: Expression, source: Expression, span: Span): void {
  const emitter = createEmitter(context, span);
  const isAliased = (e: Expression): boolean =>
    getAssignedSymbols(target).some((symbol) => referencesSymbol(e, symbol));
  const lowerTarget = (e: Expression): Value => {
    if (e.kind === "variable") return context.bindings.get(e.symbol)!.value;
    if (e.kind === "project") return (lowerTarget(e.base) as CompositeValue).parts[e.elementIndex];
    if (e.kind !== "index")
      return createTuple(...(e as Extract<Expression, { elements: unknown }>).elements.map(lowerTarget));
    const selectors = e.indices.map((indexSyntax) =>
      lowerSelector(
        context,
        emitter,
        indexSyntax,
        indexSyntax.kind === "multiple" && isAliased(indexSyntax.indices) ? (x) => emitter.copy(x) : undefined,
      ),
    );
    return indexValue(emitter, describeExpression(e.base), lowerTarget(e.base), selectors);
  };
  let value = lowerExpression(context, source);
  // Where the two sides match element for element, loop fusion removes this copy.
  if (isAliased(source)) value = mapLeaves(value, (leaf) => (leaf.dims.length > 0 ? emitter.copy(leaf) : leaf));
  assignValue(emitter, target.kind === "tuple" ? "a variable" : describeExpression(target), lowerTarget(target), value);
}
