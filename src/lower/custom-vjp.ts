// Procedures with a custom vector-Jacobian product: both the forward pass and the adjoint are written as IR. They are
// vectorized like any other code, but reverse mode never transforms them, so an in-place algorithm needs no tape.
import { Builder } from "../ir/builder.js";
import { createPinned, isConstant, type Node } from "../ir/node.js";
import { eq, mod, quotient } from "../ir/operators.js";
import { createHeapVariable, type Variable, type Procedure } from "../ir/statement.js";
import type { Emitter, WritableTensor } from "./emitter.js";
import { computeStrides, type Tensor } from "./value.js";

/** The tensors of a call, and the adjoint of each. */
export interface AdjointFrame {
  readonly inputs: readonly Tensor[];
  readonly outputs: readonly Tensor[];
  /** These may alias each other, so they must only be incremented. */
  readonly inputAdjoints: readonly WritableTensor[];
  /** These may be overwritten, as scratch space. */
  readonly outputAdjoints: readonly WritableTensor[];
  /** For each input, a bool node that is true if its adjoints are needed. */
  readonly isInputActive: readonly Node[];
}

/**
 * Its methods must use no node from outside their arguments. Their allocations are freed when the procedure returns.
 */
export interface CustomVjpProcedure {
  readonly name: string;
  /** True for a product of two column-major matrices. Row compression may then pass it fewer rows. */
  readonly isProduct?: boolean;
  /** Fills every element of the outputs. */
  emitForward(emitter: Emitter, inputs: readonly Tensor[], outputs: readonly WritableTensor[]): void;
  emitAdjoint(emitter: Emitter, frame: AdjointFrame): void;
}

/** Returns the distinct non-constant sizes. Each is passed once, so equal sizes are the same node in the callee. */
const getDynamicSizes = (tensors: readonly Tensor[]): Node[] =>
  [...new Set(tensors.flatMap(({ dims }) => dims))].filter((size) => !isConstant(size));

function lowerCustomVjp(
  caller: Emitter,
  definition: CustomVjpProcedure,
  inputs: readonly Tensor[],
  outputs: readonly Tensor[],
): Procedure {
  const tensors = [...inputs, ...outputs];
  const beginProcedure = (): {
    emitter: Emitter;
    parameters: Node[];
    views: (getVariable: (k: number) => Variable | undefined) => WritableTensor[];
  } => {
    const emitter = caller.withBuilder(new Builder());
    const pointers = tensors.map((_, k) => createPinned("int", k < inputs.length ? "input" : "output"));
    const sizes = new Map(
      getDynamicSizes(tensors).map((size) => [size, Object.assign(createPinned("int", "size"), { lowest: 0 })]),
    );
    const createViews = (getVariable: (k: number) => Variable | undefined): WritableTensor[] =>
      tensors.map(({ kind, dims, isMatrix }, k) => {
        const shape = { dims: dims.map((size) => sizes.get(size) ?? size), isMatrix };
        return emitter.createView(kind, shape, {
          variable: getVariable(k),
          pointer: pointers[k],
          strides: computeStrides(shape),
        });
      });
    return { emitter, parameters: [...pointers, ...sizes.values()], views: createViews };
  };
  const splitTensors = (all: WritableTensor[]): [WritableTensor[], WritableTensor[]] => [
    all.slice(0, inputs.length),
    all.slice(inputs.length),
  ];

  const forward = beginProcedure();
  definition.emitForward(
    forward.emitter,
    ...splitTensors(
      forward.views((k) => (k < inputs.length ? undefined : createHeapVariable("output", tensors[k].kind))),
    ),
  );

  const reverse = beginProcedure();
  const activeMask = createPinned("int", "active_mask");
  const [inputValues, outputValues] = splitTensors(reverse.views(() => undefined));
  const [inputAdjoints, outputAdjoints] = splitTensors(
    reverse.views(() => ({ name: "adjoint", kind: "real", space: "adjoint" })),
  );
  const isInputActive = inputs.map((_, k) => eq(mod(quotient(activeMask, 2 ** k), 2), 1));
  definition.emitAdjoint(reverse.emitter, {
    inputs: inputValues,
    outputs: outputValues,
    inputAdjoints,
    outputAdjoints,
    isInputActive,
  });

  const [rowCount] = outputs[0].dims;
  const rowCountUses = tensors.flatMap(({ dims }) => dims).filter((size) => size === rowCount);
  const common = { inputs: [], isRoutine: true };
  const adjoint = {
    ...common,
    name: `${definition.name}_adjoint`,
    parameters: [...reverse.parameters, activeMask],
    body: reverse.emitter.ir.finish(),
  };
  return {
    ...common,
    name: definition.name,
    parameters: forward.parameters,
    isMatrixTimesVector: definition.isProduct && isConstant(outputs[0].dims[1], 1),
    isProductByRows: definition.isProduct && !isConstant(rowCount) && rowCountUses.length === 2,
    body: forward.emitter.ir.finish(),
    adjoint,
  };
}

/** Fills the newly allocated `outputs`, which must not be written again. A scalar is a tensor of rank 0. */
export function callCustomVjp(
  emitter: Emitter,
  definition: CustomVjpProcedure,
  inputs: readonly Tensor[],
  outputs: readonly WritableTensor[],
): void {
  const tensors = [...inputs, ...outputs];
  const sizes = getDynamicSizes(tensors);
  const shapes = tensors.map(({ kind, dims, isMatrix }) => [
    kind,
    isMatrix,
    dims.map((size) => (isConstant(size) ? size.value : [sizes.indexOf(size)])),
  ]);
  const key = JSON.stringify([definition.name, emitter.callSite, shapes]);
  if (!emitter.procedureCache.has(key))
    emitter.procedureCache.set(key, lowerCustomVjp(emitter, definition, inputs, outputs));
  const regions = [
    ...inputs.map((input) => emitter.toInputRegion(input)),
    ...outputs.map((output) => emitter.toOutputRegion(output)),
  ];
  emitter.ir.emit({
    op: "call",
    callee: { form: "procedure", procedure: emitter.procedureCache.get(key)! },
    args: [...regions, ...sizes],
  });
}
