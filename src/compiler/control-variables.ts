// Selects the data variables on which a program is specialized (see transform/specialize-on-data.ts).
import type { ControlVariables, SpecializedValues } from "../abi/embedded-program.js";
import type { TypedProgram } from "../checker/typed-tree.js";
import { visitNodes, type Node } from "../ir/node.js";
import type { LoweredModule } from "../ir/optimize.js";
import { MAX_UNROLL_COUNT } from "../ir/passes/unroll.js";
import { isNode, walkStatements, type Statement } from "../ir/statement.js";
import { getDeclarations } from "../lower/program.js";
import { applyTransforms } from "../transform/pipeline.js";

function getControlOperands(s: Statement): Node[] {
  return s.op === "for" ? [s.count] : s.op === "if" ? [s.test] : s.op === "call" ? s.args.filter(isNode) : [];
}

/** The int variables of the data block on which the gradient's trip counts, branch conditions or call arguments depend. */
export function findControlVariables(program: TypedProgram, { bind, procedures }: LoweredModule): ControlVariables {
  const controls = new Set<Node>();
  walkStatements(procedures.get("gradient")!.body, (s) => visitNodes(getControlOperands(s), () => {}, controls));
  const names = new Set(bind.map((s) => s.op === "call" && s.result && controls.has(s.result) && s.result.name));
  const controlNames = getDeclarations(program, "data")
    .filter(({ symbol: { name, type } }) => type.kind === "int" && names.has(name))
    .map(({ symbol }) => symbol.name);
  return { controlNames, maxSpecializedValue: MAX_UNROLL_COUNT };
}

/** Returns `program` itself if `values` is empty. */
export function specializeProgram(program: TypedProgram, values: SpecializedValues): TypedProgram {
  const declarations = getDeclarations(program, "data").filter(({ symbol }) => Object.hasOwn(values, symbol.name));
  const specializedValues = new Map(declarations.map(({ symbol }) => [symbol, values[symbol.name]]));
  return applyTransforms(program, { specializedValues });
}
