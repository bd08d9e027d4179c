// How the indices of a latent variable relate to the loops around its use.
import { collectAssignedSymbols, collectReferencedSymbols } from "../../checker/tree-queries.js";
import type { Expression, Index, VariableSymbol } from "../../checker/typed-tree.js";
import { createIndexed, listSummands, type Operand } from "./expressions.js";
import { listStatements, type Loop } from "./statements.js";

const modifiedSymbols = new WeakMap<Loop, ReadonlySet<VariableSymbol>>();

export function isInvariant(operand: Operand, loop: Loop | undefined): boolean {
  if (!loop || typeof operand === "number") return true;
  const modified = modifiedSymbols.getOrInsertComputed(loop, () => {
    const declared = listStatements([loop]).flatMap(({ statement }) => ("symbol" in statement ? statement.symbol : []));
    return collectAssignedSymbols(loop).union(new Set(declared));
  });
  return collectReferencedSymbols(operand).isDisjointFrom(modified);
}

/** Splits `z[a][b]` into z and [a, b]. The indices that follow a range or a multiple index are omitted. */
export function splitIndices(operand: Expression): [base: Expression, indices: readonly Index[]] {
  if (operand.kind !== "index") return [operand, []];
  const [base, indices] = splitIndices(operand.base);
  return [base, indices.every(({ kind }) => kind === "single") ? [...indices, ...operand.indices] : indices];
}

/** Replaces each index of `operand` that gathers, or that varies in `loop`, by the full range. */
export function generalizeIndices(operand: Expression, loop: Loop | undefined): Expression {
  const [base, indices] = splitIndices(operand);
  const isKept = (index: Index): boolean =>
    index.kind === "single"
      ? isInvariant(index.index, loop)
      : index.kind === "range" && isInvariant(index.from ?? 1, loop) && isInvariant(index.to ?? 1, loop);
  const keptCount = indices.findLastIndex(isKept) + 1;
  return createIndexed(
    base,
    indices.slice(0, keptCount).map((index) => (isKept(index) ? index : { kind: "range" })),
  );
}

/** Whether `operand` selects different elements in each iteration of `loops`, and none twice. */
export function selectsEachOnce(operand: Expression, loops: readonly Loop[]): boolean {
  const [, indices] = splitIndices(operand);
  const symbols = indices.flatMap((index) =>
    index.kind === "single"
      ? listSummands(index.index).flatMap(({ value }) => (value.kind === "variable" ? value.symbol : []))
      : [],
  );
  return (
    indices.every(({ kind }) => kind !== "multiple") &&
    loops.every((loop) => loop.kind === "for" && symbols.includes(loop.symbol))
  );
}
