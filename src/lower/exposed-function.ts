// Lowers a user function to a module of its own, so that JavaScript can call it. Its `bind` reads the arguments as
// data, and outputs the increment of the target and the result. It has no entries.
import { SIZE_NAME } from "../abi/entries.js";
import { GUARD_FAILURES_ADDRESS } from "../abi/heap-layout.js";
import type { FunctionDefinition, Type, TypedProgram } from "../checker/typed-tree.js";
import { getKindRank } from "../checker/types.js";
import { bool, getNextId, int, type Node } from "../ir/node.js";
import { add } from "../ir/operators.js";
import type { LoweredModule } from "../ir/optimize.js";
import { createHeapVariable } from "../ir/statement.js";
import { reportUnsupported } from "./calls.js";
import { createEmitter } from "./context.js";
import { emitHostCall, lowerDataRead } from "./data.js";
import type { Layout } from "./declarations.js";
import { callFunction } from "./functions.js";
import { describeOutputShape, writeOutput } from "./outputs.js";
import { createCompilation, createContext } from "./program.js";
import { emitRowCompression } from "./row-compression.js";
import { createScalar, getLeaves, type CompositeValue, type Value } from "./value.js";

/**
 * `getSize` returns the size along an axis of the tuple element at `tuplePath`, a list of indices into nested tuples.
 */
function createLayout(
  type: Type,
  getSize: (tuplePath: number[], axis: number) => Node,
  tuplePath: number[] = [],
  axis = 0,
): Layout {
  const arrayDims: Node[] = [];
  for (; type.kind === "array"; type = type.element) arrayDims.push(getSize(tuplePath, axis++));
  if (type.kind === "tuple")
    return {
      kind: "tuple",
      arrayDims,
      parts: type.elements.map((element, k) => createLayout(element, getSize, [...tuplePath, k], axis)),
    };
  const sizes = Array.from({ length: getKindRank(type.kind) }, () => getSize(tuplePath, axis++));
  return { kind: type.kind, arrayDims, sizes, constraint: { kind: "none" } };
}

export function lowerExposedFunction(program: TypedProgram, definition: FunctionDefinition): LoweredModule {
  const { name, parameters, returnType: returns, span } = definition;
  const context = createContext(createCompilation(program), { localsAreData: true, jacobian: bool(true) });
  const { ir } = context;
  const emitter = createEmitter(context, span);
  ir.declare(context.target);
  const readSize = (): Node => {
    const size = emitHostCall(emitter, "readInt", [{ form: "literal", literal: [SIZE_NAME] }], ["int", "size"])!;
    size.lowerBound = 0;
    return size;
  };
  const args = parameters.map((symbol) => ({
    value: lowerDataRead(emitter, symbol.name, createLayout(symbol.type, readSize)),
    isData: true,
  }));
  const result = reportUnsupported(context, span, name, () => callFunction(context, definition, args, span));

  const outputs: [Layout, Value][] = [
    [createLayout({ kind: "real" }, readSize), createScalar(ir.read(context.target))],
  ];
  if (returns && result) {
    const getSize = (tuplePath: number[], axis: number): Node =>
      getLeaves(tuplePath.reduce((value, k) => (value as CompositeValue).parts[k], result))[0].dims[axis];
    outputs.push([createLayout(returns, getSize), result]);
  }
  for (const [layout] of outputs)
    emitHostCall(
      emitter,
      "declareOutput",
      [name, "generated quantities", describeOutputShape(layout)].map((literal) => ({ form: "literal", literal })),
    );
  const [row, pointer] = [createHeapVariable("row", "real"), emitHostCall(emitter, "reserveRow", [], ["int", "row"])!];
  outputs.forEach(([layout, value], k) => writeOutput(emitter, layout, value, row, add(pointer, k)));

  return {
    bind: ir.finish(),
    firstNonDataId: getNextId(),
    procedures: new Map(),
    parameters: { pointer, length: int(0) },
    guardAddress: int(GUARD_FAILURES_ADDRESS),
    emitRowCompression,
  };
}
