// Loop fission over a strip-mined vector loop: splits its body into phases, each of which runs over a strip of
// iterations before the next begins. Any split is valid that keeps the order of one iteration's accesses to a variable,
// since the iterations are independent.
//
// A phase ends where a strip kernel computes `exp` or `log` for the whole strip. It also ends within a long dependency
// chain, since a processor overlaps short iterations but stalls on long ones, and where its sums would not fit in
// registers.
import type { Node } from "../../ir/node.js";
import { getOperands, type Statement, type Variable } from "../../ir/statement.js";
import { isVectorMath } from "./vector-math.js";

export type Step = Node | Statement;

export const isOperation = (step: Step): step is Node => "id" in step;

const getInputs = (step: Step): readonly Node[] =>
  isOperation(step) ? step.args : step.op === "check" ? [step.condition] : getOperands(step);

const getOutput = (step: Step): Node | undefined =>
  isOperation(step) ? step : step.op === "read" ? step.result : undefined;

/** Returns the least level of each step. The result of a strip kernel is available one level after its argument. */
function findEarliestLevels(steps: readonly Step[]): Map<Step, number> {
  const levels = new Map<Step, number>();
  const availableLevels = new Map<Node, number>();
  const accessLevels = new Map<Variable, number>();
  let checkLevel = 0;
  for (const step of steps) {
    let level = Math.max(0, ...getInputs(step).map((input) => availableLevels.get(input) ?? 0));
    if (step.op === "check") checkLevel = Math.max(checkLevel, level);
    else if (!isOperation(step) && (step.op === "read" || step.op === "write") && step.address) {
      // A check may guard the address of a later write.
      level = Math.max(level, accessLevels.get(step.variable) ?? 0, step.op === "write" ? checkLevel : 0);
      accessLevels.set(step.variable, level);
    }
    levels.set(step, level);
    const output = getOutput(step);
    if (output) availableLevels.set(output, level + Number(isVectorMath(output.op)));
  }
  return levels;
}

/** Groups the steps between strip kernels. A value is computed at the level of its first use, so that few are stored. */
function groupByLevel(steps: readonly Step[]): Step[][] {
  const levels = findEarliestLevels(steps);
  /** The least level among the later steps that use a node, or that write a variable. */
  const limits = new Map<Node | Variable, number>();
  const lowerLimit = (subject: Node | Variable, level: number): unknown =>
    limits.set(subject, Math.min(level, limits.get(subject) ?? level));
  const groups: Step[][] = [];
  for (const step of steps.toReversed()) {
    const output = getOutput(step);
    let level = (output && !isVectorMath(output.op) ? limits.get(output) : undefined) ?? levels.get(step)!;
    if (step.op === "read") level = Math.min(level, limits.get(step.variable) ?? level);
    if (step.op === "write") lowerLimit(step.variable, level);
    for (const input of getInputs(step)) lowerLimit(input, level);
    (groups[level] ??= []).push(step);
  }
  return groups.filter(Boolean).map((group) => group.reverse());
}

/** In cycles, roughly. */
const LATENCIES: Partial<Record<Node["op"], number>> = { div: 13, sqrt: 20, pow: 60 };
const MAX_CHAIN_LATENCY = 45;
/** A shorter remaining chain does not justify a store and a load. */
const MIN_REMAINING_LATENCY = 30;
const MAX_SUMS = 11;

function splitLevel(steps: readonly Step[]): Step[][] {
  const getLatency = (node: Node): number => LATENCIES[node.op] ?? (node.kind === "int" ? 0 : 3);
  const remainingLatencies = new Map<Node, number>();
  for (const step of steps.toReversed()) {
    const remainingLatency = isOperation(step) ? (remainingLatencies.get(step) ?? 0) + getLatency(step) : 0;
    for (const input of getInputs(step))
      remainingLatencies.set(input, Math.max(remainingLatencies.get(input) ?? 0, remainingLatency));
  }
  const phases: Step[][] = [[]];
  const finishTimes = new Map<Node, number>();
  const sums = new Set<Variable>();
  const startPhase = (): void => {
    phases.push([]);
    finishTimes.clear();
    sums.clear();
  };
  for (const step of steps) {
    if (isOperation(step)) {
      const getStartTime = (): number => Math.max(0, ...step.args.map((arg) => finishTimes.get(arg) ?? 0));
      const isChainTooLong = getStartTime() > MAX_CHAIN_LATENCY;
      if (isChainTooLong && getLatency(step) + (remainingLatencies.get(step) ?? 0) > MIN_REMAINING_LATENCY)
        startPhase();
      finishTimes.set(step, getStartTime() + getLatency(step));
    }
    phases.at(-1)!.push(step);
    if (step.op === "write" && !step.address && sums.add(step.variable).size === MAX_SUMS) startPhase();
  }
  return phases.filter((phase) => phase.length > 0);
}

export const splitIntoPhases = (steps: readonly Step[]): Step[][] => groupByLevel(steps).flatMap(splitLevel);
