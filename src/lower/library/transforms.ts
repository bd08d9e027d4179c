// The constraining transforms as functions: `*_constrain`, `*_jacobian` and `*_unconstrain`.
import type { Structure } from "../../checker/typed-tree.js";
import type { Node } from "../../ir/node.js";
import { add, gt, select, sub, toReal } from "../../ir/operators.js";
import { formatIndices, toOneBased, type Emitter } from "../emitter.js";
import { getSubtensor } from "../indexing.js";
import { asScalar, asTensor, evaluateIfScalar, isDense, type Tensor } from "../value.js";
import { applyElementwise } from "./broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { constrainAffine, constrainBounded, unconstrainAffine, unconstrainBounded } from "./constraints/scalar.js";
import { getStructureTransform } from "./constraints/structures.js";
import { checkSquare } from "./linear-algebra/checks.js";
import { flattenTensor } from "./views.js";

const ARGUMENT_LABEL = "argument 1";

function addLogJacobian({ name, context }: LibraryCall, term: Node): void {
  if (name.endsWith("_jacobian")) context.ir.increment(context.target, select(context.jacobian, term, 0));
}

const defineTransformFunctions = (name: string, constrain: Lowerer, unconstrain: Lowerer): LowererTable => ({
  [`${name}_constrain`]: constrain,
  [`${name}_jacobian`]: constrain,
  [`${name}_unconstrain`]: unconstrain,
});

/** If `isUpper`, the function's only further argument is the transform's second operand, the upper bound. */
function defineElementwiseTransform(name: string, kind: "bounds" | "affine", isUpper = false): LowererTable {
  type Operands = [value: Node, first?: Node, second?: Node];
  const mapOperands = (call: LibraryCall, apply: (operands: Operands) => Node): Tensor => {
    const values = applyElementwise(call, (elements) => {
      const [value, first, second] = elements.map(toReal);
      return apply(isUpper ? [value, undefined, first] : [value, first, second]);
    });
    // The result is evaluated eagerly, since each element adds to the target.
    return call.emitter.materialize(evaluateIfScalar(values));
  };
  return defineTransformFunctions(
    name,
    (call) =>
      mapOperands(call, (operands) => {
        const constrained = (kind === "bounds" ? constrainBounded : constrainAffine)(
          call.emitter,
          ARGUMENT_LABEL,
          ...operands,
        );
        addLogJacobian(call, constrained.logJacobian);
        return constrained.value;
      }),
    (call) =>
      mapOperands(call, (operands) =>
        (kind === "bounds" ? unconstrainBounded : unconstrainAffine)(call.emitter, ARGUMENT_LABEL, ...operands),
      ),
  );
}

/** Maps an array `input`, whose elements have `rank` dimensions, to an array whose elements have `sizes`. */
function mapArray(
  emitter: Emitter,
  input: Tensor,
  rank: number,
  sizes: readonly Node[],
  fill: (from: Tensor, to: Tensor, indices: Node[]) => void,
): Tensor {
  const source = isDense(input) ? input : emitter.copy(input);
  const outer = source.dims.slice(0, -rank);
  const shape = { dims: [...outer, ...sizes], isMatrix: sizes.length === 2 };
  emitter.checkSizes("the result", shape.dims);
  const result = emitter.allocate("transformed", shape);
  emitter.forEach({ dims: outer, isMatrix: false }, (...indices) =>
    fill(getSubtensor(emitter, source, ...indices), getSubtensor(emitter, result, ...indices), indices),
  );
  return result;
}

function constrainEach(call: LibraryCall, kind: Structure, rank: number, sizes: readonly Node[]): Tensor {
  const { emitter } = call;
  return mapArray(emitter, asTensor(call.args[0]), rank, sizes, (unconstrained, out) =>
    getStructureTransform(kind).constrain(emitter, flattenTensor(emitter, unconstrained), out, (term) =>
      addLogJacobian(call, term),
    ),
  );
}

function unconstrainEach(
  { emitter, args }: LibraryCall,
  kind: Structure,
  rank: number,
  sizes: readonly Node[],
): Tensor {
  return mapArray(emitter, asTensor(args[0]), rank, sizes, (value, unconstrained, indices) => {
    getStructureTransform(kind).validate(emitter, [ARGUMENT_LABEL, ...formatIndices(toOneBased(indices))], value);
    getStructureTransform(kind).unconstrain(emitter, value, flattenTensor(emitter, unconstrained));
  });
}

/** The constrained value is like the unconstrained one, but larger by `extra` in each dimension. */
function defineSameRankTransform(name: string, kind: Structure, extra: readonly number[]): LowererTable {
  const rank = extra.length;
  const getSizes = ({ args }: LibraryCall): Node[] => asTensor(args[0]).dims.slice(-rank);
  return defineTransformFunctions(
    name,
    (call) =>
      constrainEach(
        call,
        kind,
        rank,
        getSizes(call).map((size, axis) => add(size, extra[axis])),
      ),
    (call) => {
      const sizes = getSizes(call);
      for (const size of sizes.filter((_, axis) => extra[axis] > 0))
        call.emitter.emitFatalCheck(gt(size, 0), `${ARGUMENT_LABEL} is empty`);
      const unconstrainedSizes = sizes.map((size, axis) => sub(size, extra[axis]));
      return unconstrainEach(call, kind, rank, unconstrainedSizes);
    },
  );
}

/** Defines a transform from a vector to a matrix, whose sizes are further arguments. */
function defineSizedMatrixTransform(kind: Structure): LowererTable {
  return defineTransformFunctions(
    kind,
    (call) => {
      const { emitter } = call;
      const [rows, columns = rows] = call.args.slice(1).map(asScalar);
      emitter.checkSizes("the result", [rows, columns]);
      const expectedSize = getStructureTransform(kind).getUnconstrainedSize(emitter, [rows, columns]);
      emitter.checkSameSize(
        `the size of ${ARGUMENT_LABEL}`,
        asTensor(call.args[0]).dims.at(-1)!,
        "the size needed",
        expectedSize,
      );
      return constrainEach(call, kind, 1, [rows, columns]);
    },
    (call) => {
      const dims = asTensor(call.args[0]).dims.slice(-2);
      if (kind !== "cholesky_factor_cov") checkSquare(call.emitter, ARGUMENT_LABEL, { dims, isMatrix: true });
      return unconstrainEach(call, kind, 2, [getStructureTransform(kind).getUnconstrainedSize(call.emitter, dims)]);
    },
  );
}

function lowerSumToZero(call: LibraryCall): ReturnType<Lowerer> {
  const table = asTensor(call.args[0]).isMatrix
    ? defineSameRankTransform("sum_to_zero", "sum_to_zero_matrix", [1, 1])
    : defineSameRankTransform("sum_to_zero", "sum_to_zero_vector", [1]);
  return table[call.name](call);
}

export const transforms: LowererTable = {
  ...defineElementwiseTransform("lower_bound", "bounds"),
  ...defineElementwiseTransform("upper_bound", "bounds", true),
  ...defineElementwiseTransform("lower_upper_bound", "bounds"),
  ...defineElementwiseTransform("offset_multiplier", "affine"),
  ...defineSameRankTransform("ordered", "ordered", [0]),
  ...defineSameRankTransform("positive_ordered", "positive_ordered", [0]),
  ...defineSameRankTransform("simplex", "simplex", [1]),
  ...defineSameRankTransform("unit_vector", "unit_vector", [0]),
  ...defineSameRankTransform("stochastic_column", "column_stochastic_matrix", [1, 0]),
  ...defineSameRankTransform("stochastic_row", "row_stochastic_matrix", [0, 1]),
  ...defineTransformFunctions("sum_to_zero", lowerSumToZero, lowerSumToZero),
  ...defineSizedMatrixTransform("cholesky_factor_corr"),
  ...defineSizedMatrixTransform("cholesky_factor_cov"),
  ...defineSizedMatrixTransform("corr_matrix"),
  ...defineSizedMatrixTransform("cov_matrix"),
};
