// Wraps a user's function as a procedure that a primitive, such as a quadrature or an ODE solver, can call.
//
// The procedure takes three addresses: its input, its output, and a table of ints. The table holds the input and output
// lengths, then the address and sizes of each forwarded argument. Forwarded arguments that are not data are packed
// contiguously, so that the primitive sees one vector of parameters.
import { getCalleeName } from "../checker/tree-queries.js";
import { Builder } from "../ir/builder.js";
import { bool, createPinned, int, type Node } from "../ir/node.js";
import { add, load, sum } from "../ir/operators.js";
import { createHeapVariable, createScalarVariable, type Procedure, type Region } from "../ir/statement.js";
import type { TypedArgument } from "./calls.js";
import { createEmitter, type Context } from "./context.js";
import type { Emitter, WritableTensor } from "./emitter.js";
import type { LibraryCall } from "./library/call.js";
import type { LoweredCallback } from "./primitive-call.js";
import {
  computeStrides,
  countElements,
  createVectorShape,
  evaluateIfScalar,
  getLeaves,
  mapLeaves,
  type Tensor,
} from "./value.js";

export interface CallbackFrame {
  readonly context: Context;
  readonly emitter: Emitter;
  /** The caller's forwarded arguments, as views that are valid inside the procedure. */
  readonly forwardedArgs: readonly TypedArgument[];
  readonly input: WritableTensor;
  readonly output: WritableTensor;
}

export interface CallbackPlan {
  readonly forwardedArgs: readonly TypedArgument[];
  readonly inputLength: Node;
  readonly outputLength: Node;
  /** Whether the primitive needs derivatives with respect to the input, as well as the parameters. */
  readonly differentiatesInput: boolean;
  /** Whether the primitive needs those derivatives even in an entry that is not differentiated. */
  readonly needsSplitProcedure?: boolean;
  /** Emits the procedure's body, which may use no node of the caller, only those of `frame`. */
  emitBody(frame: CallbackFrame): void;
}

const isPacked = (leaf: Tensor, isData: boolean): boolean => leaf.kind === "real" && !isData;

/** Lowers the procedure alone. Procedures whose plans have the same `forwardedArgs` can share one table. */
export function lowerCallbackProcedure(call: LibraryCall, plan: CallbackPlan): Procedure {
  const ir = new Builder();
  const parameters = ["input", "output", "table"].map((name) => createPinned("int", name));
  const [input, output, packed] = ["input", "output", "parameters"].map((name) => createHeapVariable(name, "real"));
  const { needsSplitProcedure } = plan;
  const isDifferentiated = needsSplitProcedure || call.context.isDifferentiated;
  const target = ir.declare(createScalarVariable("target", "real"));
  // The caller's `propto` and `jacobian` are out of scope here, and no function argument can depend on them.
  const context = {
    ...call.context,
    ir,
    isDifferentiated,
    isInCallback: true,
    target,
    propto: bool(false),
    jacobian: bool(false),
  };
  const emitter = createEmitter(context, call.span).withFunctionName(call.name);
  let tableOffset = 0;
  const readTableEntry = (): Node => load("int", add(parameters[2], tableOffset++));
  const [inputView, outputView] = [input, output].map((variable, k) => {
    const shape = createVectorShape(readTableEntry());
    return emitter.createView("real", shape, { variable, pointer: parameters[k], strides: computeStrides(shape) });
  });
  const callee = call.functionArgument!;
  const forwardedArgs = plan.forwardedArgs.map((arg, index) => {
    const name =
      callee.kind === "user" ? callee.definition.parameters.at(index - plan.forwardedArgs.length)?.name : undefined;
    const value = mapLeaves(arg.value, (leaf) => {
      const pointer = Object.assign(readTableEntry(), { name });
      // Constant sizes stay constant, so that short loops over them unroll.
      const shape = {
        dims: leaf.dims.map((size) => [readTableEntry(), size][Number(size.op === "constant")]),
        isMatrix: leaf.isMatrix,
      };
      const variable = isPacked(leaf, arg.isData) ? packed : undefined;
      return evaluateIfScalar(
        emitter.createView(leaf.kind, shape, { variable, pointer, strides: computeStrides(shape) }),
      );
    });
    return { ...arg, value };
  });
  const applyConstantLength = (view: WritableTensor, length: Node): WritableTensor =>
    length.op === "constant" ? { ...view, dims: [length] } : view;
  plan.emitBody({
    context,
    emitter,
    forwardedArgs,
    input: applyConstantLength(inputView, plan.inputLength),
    output: applyConstantLength(outputView, plan.outputLength),
  });
  const inputs = plan.differentiatesInput ? [packed, input] : [packed];
  return {
    name: getCalleeName(callee),
    origin: "user",
    description: `As ${call.name} calls it.`,
    parameters,
    inputs,
    needsSplit: needsSplitProcedure,
    body: ir.finish(),
  };
}

/** Fills the table and the packed parameters, and returns the `callback` argument of a primitive. */
export function lowerCallback(call: LibraryCall, plan: CallbackPlan): LoweredCallback {
  const { emitter } = call;
  const leaves = plan.forwardedArgs.flatMap(({ value, isData }) => getLeaves(value).map((leaf) => ({ leaf, isData })));
  const length = sum(
    leaves.filter(({ leaf, isData }) => isPacked(leaf, isData)).map(({ leaf }) => countElements(leaf)),
  );
  const packed = emitter.allocate("parameters", createVectorShape(length));
  const entries = [plan.inputLength, plan.outputLength];
  const implicitRegions: Region[] = [];
  let nextAddress = packed.storage.pointer;
  for (const { leaf, isData } of leaves) {
    if (isPacked(leaf, isData)) {
      emitter.fill(
        emitter.createView("real", leaf, { ...packed.storage, pointer: nextAddress, strides: computeStrides(leaf) }),
        leaf,
      );
      entries.push(nextAddress, ...leaf.dims);
      nextAddress = add(nextAddress, countElements(leaf));
    } else {
      // The table holds only an address, so a mutable leaf is copied in case it changes before the reverse sweep.
      const region = emitter.toInputRegion(leaf.storage?.variable ? emitter.copy(leaf) : leaf);
      entries.push(region.pointer, ...leaf.dims);
      implicitRegions.push({ ...region, isImplicit: true });
    }
  }
  const table = emitter.allocate("table", createVectorShape(int(entries.length)), "int");
  entries.forEach((value, k) => table.set([int(k)], value));
  return {
    procedure: lowerCallbackProcedure(call, plan),
    table: emitter.toInputRegion(table),
    parameters: emitter.toInputRegion(packed),
    parameterCount: length,
    inputLength: plan.inputLength,
    outputLength: plan.outputLength,
    implicitRegions,
  };
}
