// Emits a call of a primitive from named arguments, in the calling convention that `abi/primitives.ts` declares.
import {
  COMPOSITE_FIELDS,
  NO_PROCEDURE,
  PRIMITIVES,
  type ParameterKind,
  type PrimitiveArguments,
  type PrimitiveName,
  type PrimitiveSignature,
} from "../abi/primitives.js";
import { createPinned, int, type Node } from "../ir/node.js";
import type { Argument, Procedure, Region } from "../ir/statement.js";
import type { Emitter, WritableTensor } from "./emitter.js";
import type { Shape, Tensor } from "./value.js";

/** The argument for a parameter of kind `callback`. */
export interface LoweredCallback {
  readonly procedure: Procedure;
  readonly table: Region;
  readonly parameters: Region;
  readonly parameterCount: Node;
  readonly inputLength: Node;
  readonly outputLength: Node;
  /** The data that the procedure reads through `table`. */
  readonly implicitRegions: readonly Region[];
}

/** `shape` has the matrix's rows and columns. A packed complex `tensor` has one more dimension. */
export interface MatrixArgument<Elements extends Tensor> {
  readonly tensor: Elements;
  readonly shape: Shape;
}

interface LoweredTypes {
  int: Node;
  real: Node;
  bool: Node;
  input: Tensor;
  /** Newly allocated, and never written after the call. */
  output: WritableTensor;
  inputMatrix: MatrixArgument<Tensor>;
  outputMatrix: MatrixArgument<WritableTensor>;
  procedure: Procedure | undefined;
  callback: LoweredCallback;
}

function encodeMatrix(address: Region, { dims: [rowCount, columnCount = int(1)] }: Shape): Argument[] {
  const fields = { address, rowCount, columnCount };
  return COMPOSITE_FIELDS.inputMatrix.map((field) => fields[field]);
}

/** The back ends expand an IR callback into the fields `forward` and `reverse`. */
const encodeProcedure = (procedure: Procedure | undefined): Argument[] =>
  procedure ? [{ form: "callback", procedure }] : COMPOSITE_FIELDS.procedure.map(() => int(NO_PROCEDURE));

function encodeCallback(callback: LoweredCallback): Argument[] {
  const [, , ...fields] = COMPOSITE_FIELDS.callback;
  return [
    ...encodeProcedure(callback.procedure),
    ...fields.map((field) => callback[field]),
    ...callback.implicitRegions,
  ];
}

const ENCODERS: { [Kind in ParameterKind]: (argument: LoweredTypes[Kind], emitter: Emitter) => Argument[] } = {
  int: (node) => [node],
  real: (node) => [node],
  bool: (node) => [node],
  input: (tensor, emitter) => [emitter.toInputRegion(tensor)],
  output: (tensor, emitter) => [emitter.toOutputRegion(tensor)],
  inputMatrix: ({ tensor, shape }, emitter) => encodeMatrix(emitter.toInputRegion(tensor), shape),
  outputMatrix: ({ tensor, shape }, emitter) => encodeMatrix(emitter.toOutputRegion(tensor), shape),
  procedure: encodeProcedure,
  callback: encodeCallback,
};

export function callPrimitive<Name extends PrimitiveName>(
  emitter: Emitter,
  name: Name,
  args: PrimitiveArguments<Name, LoweredTypes>,
): void {
  const { parameters, adjoint, hasTape }: PrimitiveSignature = PRIMITIVES[name];
  const encoded = Object.entries(parameters).flatMap(([parameter, kind]) =>
    ENCODERS[kind](Reflect.get(args, parameter) as never, emitter),
  );
  emitter.ir.emit({
    op: "call",
    callee: { form: "primitive", name, adjointName: adjoint },
    args: encoded,
    result: hasTape ? createPinned("int", "tape") : undefined,
    callSite: emitter.callSite,
  });
}
