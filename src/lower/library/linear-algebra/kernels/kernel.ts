// BLAS-like kernels: procedures that update one matrix in place from others. Each is emitted once per program, for all
// sizes. They have no derivative, so only custom VJP procedures call them.
import { Builder } from "../../../../ir/builder.js";
import { createPinned, int, isConstant, type Node } from "../../../../ir/node.js";
import { toReal } from "../../../../ir/operators.js";
import { IMMUTABLE_DATA, type Procedure, type Region, type Variable } from "../../../../ir/statement.js";
import type { Emitter, WritableTensor } from "../../../emitter.js";
import { createMatrixShape, type Tensor } from "../../../value.js";

export interface BlasKernel {
  readonly name: string;
  /** For each operand, letters that name its rows and its columns. Equal letters are equal sizes. */
  readonly axes: readonly string[];
  /** The letters of the axes on which the kernel is specialized if their stride is 1. */
  readonly contiguousAxes: string;
  /** It may write only the first operand, which must not overlap the others. */
  emitBody(emitter: Emitter, operands: readonly WritableTensor[], factors: readonly Node[]): void;
}

/** The operands are stored matrices of reals, or of their adjoints. */
export function callBlasKernel(
  emitter: Emitter,
  kernel: BlasKernel,
  operands: readonly Tensor[],
  factors: number[] = [],
): void {
  const inner = emitter.withBuilder(new Builder());
  const [args, parameters]: Node[][] = [[], []];
  const key = [kernel.name];
  const passArgument = (name: string, value: Node, isKnown = false): Node => {
    key.push(isKnown ? String(value.value) : name);
    if (isKnown) return value;
    args.push(value);
    parameters.push(createPinned(value.kind, name));
    return parameters.at(-1)!;
  };
  const sizes = new Map<string, Node>();
  const views = operands.map(({ dims, storage }, k) => {
    const [name, letters] = ["cab"[k], [...kernel.axes[k]]];
    const [rows, columns] = letters.map((letter, axis) => {
      if (!sizes.has(letter)) sizes.set(letter, passArgument(letter, dims[axis], isConstant(dims[axis], 1)));
      return sizes.get(letter)!;
    });
    const strides = storage!.strides.map((stride, axis) => {
      if (isConstant([rows, columns][axis])) return int(0);
      return passArgument(
        `${name}_step`,
        stride,
        kernel.contiguousAxes.includes(letters[axis]) && isConstant(stride, 1),
      );
    });
    const space = storage!.variable?.space ?? "heap";
    key.push(space);
    const variable: Variable | undefined = k === 0 || space === "adjoint" ? { name, kind: "real", space } : undefined;
    return inner.createView("real", createMatrixShape(rows, columns), {
      variable,
      pointer: passArgument(name, storage!.pointer),
      strides,
    });
  });
  const factorNodes = factors.map((factor) => passArgument("factor", toReal(factor)));

  const { procedureCache } = emitter;
  if (!procedureCache.has(key.join())) {
    kernel.emitBody(inner, views, factorNodes);
    const procedure: Procedure = {
      name: kernel.name,
      parameters,
      inputs: [],
      isRoutine: true,
      body: inner.ir.finish(),
    };
    procedureCache.set(key.join(), procedure);
  }
  const regions = [
    ...operands.map((operand) => createOperandRegion(operand, false)),
    createOperandRegion(operands[0], true),
  ];
  emitter.ir.emit({
    op: "call",
    callee: { form: "procedure", procedure: procedureCache.get(key.join())! },
    args: [...args, ...regions],
  });
}

/**
 * The region only tells the passes which variable is accessed. Its length is 0, since only reverse mode reads lengths.
 */
function createOperandRegion({ storage }: Tensor, isWritten: boolean): Region {
  const { variable = IMMUTABLE_DATA, pointer } = storage!;
  return { form: "region", variable, pointer, length: int(0), isWritten, isImplicit: true };
}
