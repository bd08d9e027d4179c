// Specializes a program on the values of int variables of its data block. With small sizes and flags as constants,
// short loops unroll, small vectors stay in registers, and the branches of a disabled flag are not compiled.
import type { TypedProgram, VariableSymbol } from "../checker/typed-tree.js";
import { rewriteTree, type Rewriter } from "../checker/visitor.js";
import { BLOCK_NAMES } from "../parser/syntax-tree.js";

/** Replaces each reference to a key of `values` with a literal. Declarations remain, so the data are still validated. */
export function specializeOnData(program: TypedProgram, values: ReadonlyMap<VariableSymbol, number>): TypedProgram {
  const rewriter: Rewriter = {
    expression(node) {
      const value = node.kind === "variable" ? values.get(node.symbol) : undefined;
      return value === undefined ? undefined : { kind: "number", value, type: node.type, span: node.span };
    },
  };
  const blocks = { ...program.blocks };
  for (const name of BLOCK_NAMES) blocks[name] = rewriteTree(blocks[name], rewriter);
  return { ...program, blocks };
}
