// `reduce_sum` and `map_rect`, as ordinary calls. In a sharded gradient, each shard makes only the calls for its own
// range.
import type { Type } from "../../checker/typed-tree.js";
import { int, real, type Node } from "../../ir/node.js";
import { add, gt } from "../../ir/operators.js";
import { getShardRange } from "../../ir/passes/shard-setup.js";
import { createHeapVariable } from "../../ir/statement.js";
import { applyCallee, type TypedArgument } from "../calls.js";
import { getSubtensor, sliceTensor } from "../indexing.js";
import { CURRENT_SHARD } from "../sharding.js";
import {
  asScalar,
  asTensor,
  createScalar,
  createVector,
  createVectorShape,
  getLeaves,
  mapLeaves,
  type Tensor,
} from "../value.js";
import type { LibraryCall, Lowerer, LowererTable } from "./call.js";
import { sumElements } from "./reductions.js";

const callFunctionArgument = ({ context, functionArgument, span, type }: LibraryCall, args: TypedArgument[]): Tensor =>
  asTensor(applyCallee(context, functionArgument!, args, span, type)!);

const createIntArgument = (value: Node): TypedArgument => ({
  value: createScalar(value),
  type: { kind: "int" },
  isData: true,
});

const isShardedCall = ({ context, span }: LibraryCall): boolean => context.shardedCallSpan === span;

/** Without sharding, the entire array is one slice, as in CmdStan without threads. */
const lowerReduceSum: Lowerer = (call) => {
  const { emitter, typedArgs } = call;
  const { ir } = emitter;
  const [sliced, { value: grain }, ...shared] = typedArgs;
  const grainSize = asScalar(grain);
  emitter.checkValue(gt(grainSize, 0), "the grain size", [], grainSize, "positive");
  const [size] = getLeaves(sliced.value)[0].dims;
  const range = isShardedCall(call) ? getShardRange(CURRENT_SHARD, size) : { start: int(0), length: size };
  const ownArguments = { ...sliced, value: mapLeaves(sliced.value, (leaf) => sliceTensor(emitter, leaf, [range])) };
  const ends = [add(range.start, 1), add(range.start, range.length)].map(createIntArgument);
  const total = ir.declareScalar("total", real(0));
  ir.branch(gt(range.length, 0), () =>
    ir.increment(total, callFunctionArgument(call, [ownArguments, ...ends, ...shared]).at()),
  );
  return createScalar(ir.read(total));
};

/** Each job's result may have its own size, so all are kept until the total is known. */
const lowerMapRect: Lowerer = (call) => {
  const { emitter, typedArgs } = call;
  const { ir } = emitter;
  const [shared, ...perJob] = typedArgs.map((arg) => ({ ...arg, value: emitter.materialize(asTensor(arg.value)) }));
  const [jobCount, realDataSize, intDataSize] = perJob.map(({ value }) => value.dims[0]);
  emitter.checkSameSize("the size of the real data", realDataSize, "the number of jobs", jobCount);
  emitter.checkSameSize("the size of the int data", intDataSize, "the number of jobs", jobCount);

  const evaluateJob = (job: Node): Tensor => {
    const ownArguments = perJob.map(({ value, type, isData }) => ({
      value: getSubtensor(emitter, value, job),
      type: (type as Extract<Type, { kind: "array" }>).element,
      isData,
    }));
    return callFunctionArgument(call, [shared, ...ownArguments]);
  };
  if (isShardedCall(call)) {
    // A sharded call is always an argument of `sum`, so only the sum of the results is needed.
    const { start, length } = getShardRange(CURRENT_SHARD, jobCount);
    const total = ir.sum(length, (k) => sumElements(emitter, evaluateJob(add(start, k))));
    return createVector(int(1), () => total);
  }

  const variable = ir.declare(createHeapVariable("results", "real"));
  const viewResult = (pointer: Node, size: Node): Tensor =>
    emitter.createView("real", createVectorShape(size), { variable, pointer, strides: [int(1)] });
  const [pointers, sizes] = ["addresses", "sizes"].map((name) =>
    emitter.allocate(name, createVectorShape(jobCount), "int"),
  );
  ir.loop(jobCount, (job) => {
    const result = evaluateJob(job);
    const [size] = result.dims;
    const pointer = ir.reserve(variable, size);
    emitter.fill(viewResult(pointer, size), result);
    pointers.set([job], pointer);
    sizes.set([job], size);
  });

  const joined = emitter.allocate("joined", createVectorShape(emitter.emitSum(sizes, sizes.at, "int")));
  const filledCount = ir.declareScalar("filled_count", int(0));
  ir.loop(jobCount, (job) => {
    const [start, result] = [ir.read(filledCount), viewResult(pointers.at(job), sizes.at(job))];
    emitter.forEach(result, (k) => joined.set([add(start, k)], result.at(k)));
    ir.increment(filledCount, result.dims[0]);
  });
  return joined;
};

export const parallel: LowererTable = {
  reduce_sum: lowerReduceSum,
  reduce_sum_static: lowerReduceSum,
  map_rect: lowerMapRect,
};
