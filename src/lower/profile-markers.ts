// The markers of the instrumented form. In every other form a `profile` block is an ordinary block.
//
// A pure node is computed where it is first used, and may be hoisted out of loops, so markers alone would not confine
// a block's work. Every real therefore enters a block through a variable that is read after the entry marker: the
// block's nodes then depend on that read, and are shared with no code outside it.
import { CALIBRATION_BLOCK, type MarkerName } from "../abi/profile.js";
import { collectReferencedSymbols } from "../checker/tree-queries.js";
import type { Statement } from "../checker/typed-tree.js";
import type { Builder } from "../ir/builder.js";
import { int } from "../ir/node.js";
import { findReachableProcedures, isMarker, walkStatements, type Block, type Marker } from "../ir/statement.js";
import type { Context } from "./context.js";
import { createTensor, mapLeaves, type Tensor } from "./value.js";

/** The executions of the empty block over which the cost of a marker is averaged. */
const CALIBRATION_COUNT = 16;

const createMarker = (name: MarkerName, edge?: Marker["edge"], adjoint?: Marker): Marker => ({
  form: "marker",
  name,
  edge,
  adjoint,
});

const [ENTRY, EXIT] = [createMarker("enterProfile", "entry"), createMarker("exitProfile", "exit")];
const AUTODIFF_ENTRY = createMarker("enterAutodiffProfile", "entry", EXIT);
const AUTODIFF_EXIT = createMarker("exitProfile", "exit", createMarker("enterReverseProfile", "entry"));

const emitMarker = (ir: Builder, callee: Marker, blockIndex: number): void =>
  ir.emit({ op: "call", callee, args: [int(blockIndex)] });

/** Emits the first statements of `bind` or of an entry. */
export function emitProfilePrologue(ir: Builder): void {
  emitMarker(ir, createMarker("beginProfile"), CALIBRATION_BLOCK);
  ir.loop(CALIBRATION_COUNT, () => [ENTRY, EXIT].forEach((marker) => emitMarker(ir, marker, CALIBRATION_BLOCK)));
}

/** Copies a real scalar that is bound to a node, such as a parameter or an argument, to a variable. */
function storeInVariable(ir: Builder, name: string, leaf: Tensor): Tensor {
  if (leaf.kind !== "real" || leaf.dims.length > 0 || leaf.set) return leaf;
  const variable = ir.declareScalar(name, leaf.at());
  return createTensor("real", leaf, () => ir.read(variable));
}

/** A jump only clears flags, so it passes the exit marker too. After a failure the runtime ends the open blocks. */
export function lowerProfileBlock(
  context: Context,
  name: string,
  body: readonly Statement[],
  lowerBody: (context: Context) => void,
): void {
  const { ir } = context;
  const bindings = new Map(context.bindings);
  for (const symbol of collectReferencedSymbols(body)) {
    const binding = bindings.get(symbol);
    // Passes recognise data by their nodes, and move the work on them to the setup.
    if (!binding || symbol.block === "data" || symbol.block === "transformed data") continue;
    bindings.set(symbol, {
      ...binding,
      value: mapLeaves(binding.value, (leaf) => storeInVariable(ir, symbol.name, leaf)),
    });
  }
  const blockIndex = context.compilation.profileNames!.indexOf(name);
  const [entry, exit] =
    context.isDifferentiated && !context.localsAreData ? [AUTODIFF_ENTRY, AUTODIFF_EXIT] : [ENTRY, EXIT];
  emitMarker(ir, entry, blockIndex);
  lowerBody({ ...context, bindings });
  emitMarker(ir, exit, blockIndex);
}

/** Whether `body`, or a procedure that it reaches, has a marker other than those of the prologue. */
export function reachesProfileBlock(body: Block): boolean {
  let isFound = false;
  for (const block of [body, ...findReachableProcedures([body]).map((procedure) => procedure.body)])
    walkStatements(block, (s) => (isFound ||= isMarker(s) && s.args[0] !== int(CALIBRATION_BLOCK)));
  return isFound;
}
