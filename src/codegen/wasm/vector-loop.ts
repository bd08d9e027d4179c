// Vectorizes an innermost loop with independent iterations, with two iterations in each f64x2.
import { isIndependent } from "../../ir/analysis/dependence.js";
import type { Node } from "../../ir/node.js";
import { isCostly } from "../../ir/operators.js";
import type { For, Statement, Variable } from "../../ir/statement.js";
import { MAX_STRIPS, STRIP_LENGTH } from "../../abi/heap-layout.js";
import { control, I32, i32, type Bytes, type Local } from "./encoding.js";
import type { FunctionContext } from "./function-context.js";
import { splitIntoPhases, isOperation, type Step } from "./phases.js";
import { toByteAddress } from "./scalar-operations.js";
import { isVectorMath } from "./vector-math.js";
import { VectorPhase, type LoopState } from "./vector-phase.js";

/**
 * A reduction of up to this many operations would wait for its own additions, so it is unrolled to two vectors with
 * separate sums. The engine unrolls other short loops itself.
 */
const MAX_LIGHT_WORK = 8;

export function canVectorize(loop: For): boolean {
  const isSimple = (s: Statement): boolean => s.op === "check" || s.op === "write" || s.op === "read";
  return loop.body.every(isSimple) && isIndependent(loop);
}

export interface VectorLoop {
  /** It leaves the index at the first remaining iteration, for the scalar remainder loop. */
  readonly code: Bytes;
  readonly maxRemainder: number;
}

/** Returns the logs that are only summed, each with its sum. */
function findSummedLogs({ schedule }: FunctionContext, loop: For): Map<Node, Variable> {
  const summedLogs = new Map<Node, Variable>();
  for (const s of loop.body)
    if (s.op === "write" && !s.address && /^log(1p)?$/.test(s.value.op) && schedule.getSoleConsumer(s.value) === s)
      summedLogs.set(s.value, s.variable);
  return summedLogs;
}

function isLightReduction(steps: readonly Step[]): boolean {
  const work = steps.filter((step) =>
    isOperation(step) ? step.kind === "real" && step.op !== "load" : step.op === "write",
  );
  const isSum = (step: Step): boolean => step.op === "write" && !step.address;
  return work.length <= MAX_LIGHT_WORK && work.some(isSum) && !work.filter(isOperation).some(isCostly);
}

/** Returns undefined if the loop needs more than `MAX_STRIPS` strips. */
function emitStripMinedLoop(
  context: FunctionContext,
  loop: For,
  index: Local,
  count: Bytes,
  steps: readonly Step[],
): Bytes | undefined {
  const [summedLogs, strips] = [findSummedLogs(context, loop), new Map<Node, number>()];
  const state: LoopState = { loop, index, vectorCount: 1, isStripMined: true, summedLogs, owners: new Map(), strips };
  // The kernel that sums a log also adds to its variable.
  const isSumOfLog = (step: Step): boolean => step.op === "write" && summedLogs.has(step.value);
  const phases = splitIntoPhases(steps.filter((step) => !isSumOfLog(step))).map(
    (group) => new VectorPhase(context, state, group),
  );
  if (strips.size > MAX_STRIPS) return undefined;
  const [start, end, byteCount] = [0, 1, 2].map(() => context.locals.add(I32));
  const isLast = i32.lt(i32.sub(count, index.get), i32.const(STRIP_LENGTH));
  return control.while(i32.lt(i32.add(index.get, i32.const(1)), count), [
    start.set(index.get),
    end.set(control.select(i32.and(count, i32.const(-2)), i32.add(index.get, i32.const(STRIP_LENGTH)), isLast)),
    byteCount.set(toByteAddress("real", i32.sub(end.get, start.get))),
    phases.map((phase) => [index.set(start.get), phase.emit(end.get), phase.emitKernelCalls(byteCount.get)]),
  ]);
}

export function emitVectorLoop(context: FunctionContext, loop: For, index: Local, count: Bytes): VectorLoop {
  const steps = loop.body.flatMap((s): Step[] => [...context.schedule.getNodesBefore(s), s]);
  const needsStrips = steps.some(({ op }) => isVectorMath(op)) || splitIntoPhases(steps).length > 1;
  const stripMinedLoop = needsStrips && emitStripMinedLoop(context, loop, index, count, steps);
  if (stripMinedLoop) return { code: stripMinedLoop, maxRemainder: 1 };
  const vectorCount = isLightReduction(steps) ? 2 : 1;
  const state: LoopState = {
    loop,
    index,
    vectorCount,
    isStripMined: false,
    summedLogs: new Map(),
    owners: new Map(),
    strips: new Map(),
  };
  const phase = new VectorPhase(context, state, steps);
  const hasFullVectors = i32.le(i32.add(index.get, i32.const(2 * vectorCount)), count);
  return { code: control.if(hasFullVectors, phase.emit(count)), maxRemainder: 2 * vectorCount - 1 };
}
