// Sorting, ranks and quantiles.
import { int, real, type Node } from "../../ir/node.js";
import * as op from "../../ir/operators.js";
import { toOneBased, type Emitter } from "../emitter.js";
import { callPrimitive } from "../primitive-call.js";
import { asScalar, asTensor, createScalar, createVector, mapElements, type Tensor } from "../value.js";
import type { Lowerer, LowererTable } from "./call.js";
import { selectCheckedIndex } from "./slicing.js";

type Direction = 1 | -1;

/** Returns the zero-based indices of the elements, in sorted order. */
function computeSortOrder(emitter: Emitter, x: Tensor, direction: Direction): Tensor {
  const values = mapElements(x, (element) => op.detach(op.toReal(element)));
  const order = emitter.allocate("order", x, "int");
  callPrimitive(emitter, "sortIndices", { length: x.dims[0], direction: int(direction), values, order });
  return order;
}

export function sortElements(emitter: Emitter, source: Tensor, direction: Direction): Tensor {
  const x = emitter.materialize(source);
  emitter.forEach(x, (k) =>
    emitter.checkValue(op.not(op.isNaNReal(x.at(k))), "x", toOneBased([k]), x.at(k), "a number"),
  );
  return mapElements(computeSortOrder(emitter, x, direction), (index) => x.at(index), x.kind);
}

const createSortLowerer =
  (direction: Direction): Lowerer =>
  ({ emitter, args }) =>
    sortElements(emitter, asTensor(args[0]), direction);

const createSortIndicesLowerer =
  (direction: Direction): Lowerer =>
  ({ emitter, args }) =>
    mapElements(computeSortOrder(emitter, asTensor(args[0]), direction), (index) => op.add(index, 1), "int");

/** Hyndman and Fan's seventh definition. As in Stan, an empty sample gives 0, or an empty array. */
const lowerQuantile: Lowerer = ({ emitter, args }) => {
  const { ir } = emitter;
  const probabilities = emitter.materialize(asTensor(args[1]));
  emitter.forEach(probabilities, (...k) => {
    const p = probabilities.at(...k);
    emitter.checkValue(op.and(op.ge(p, 0), op.le(p, 1)), "probability", toOneBased(k), p, "from 0 to 1");
  });
  const x = sortElements(emitter, asTensor(args[0]), 1);
  const [size] = x.dims;
  const computeQuantile = (p: Node): Node => {
    const result = ir.declareScalar("quantile", real(0));
    ir.branch(op.gt(size, 0), () => {
      const fractionalIndex = op.mul(op.sub(size, 1), p);
      const [below, above] = (["floor", "ceil"] as const).map((round) =>
        op.toInt(op.applyMath(round, fractionalIndex)),
      );
      const [low, high, weight] = [x.at(below), x.at(above), op.sub(fractionalIndex, below)];
      ir.write(result, op.select(op.eq(low, high), low, op.add(op.mul(op.sub(1, weight), low), op.mul(weight, high))));
    });
    return ir.read(result);
  };
  if (probabilities.dims.length === 0) return createScalar(computeQuantile(probabilities.at()));
  const count = op.select(op.eq(size, 0), int(0), probabilities.dims[0]);
  return emitter.copy(createVector(count, (k) => computeQuantile(probabilities.at(k))));
};

export const sorting: LowererTable = {
  sort_asc: createSortLowerer(1),
  sort_desc: createSortLowerer(-1),
  sort_indices_asc: createSortIndicesLowerer(1),
  sort_indices_desc: createSortIndicesLowerer(-1),
  rank({ emitter, args }) {
    const x = asTensor(args[0]);
    const selected = x.at(selectCheckedIndex(emitter, "element", x.dims[0], asScalar(args[1])).start);
    return createScalar(emitter.emitSum(x, (k) => op.toInt(op.lt(x.at(k), selected)), "int"));
  },
  quantile: lowerQuantile,
};
