// Finds the signals of a system of differential equations (see support/numerics/signals.ts).
import { Schedule } from "../../ir/analysis/schedule.js";
import { MATH_OPERATORS, visitNodes, type Node } from "../../ir/node.js";
import { applyMath, max, min, mul } from "../../ir/operators.js";
import { getOperands, getRegions, walkStatements, type Block, type Variable } from "../../ir/statement.js";
import { SignalKind, STATE_SIGNAL_FLAG } from "../../support/numerics/signals.js";
import { createSignals, findBranchSignals, getSemanticOperands, listDependentNodes } from "./signals.js";
import type { Signal, VariableDependence } from "./signals.js";

export interface SystemDependence {
  /** On the time or the state. */
  readonly onPoint: VariableDependence;
  readonly onState: VariableDependence;
  readonly onTime: VariableDependence;
}

const PERIODIC_OPERATORS = new Set<Node["op"]>(["sin", "cos", "tan"]);
const PEAKED_OPERATORS = new Set<Node["op"]>([
  "exp",
  "expm1",
  "pow",
  "hypot",
  "cosh",
  "tanh",
  "atan",
  "special",
  "fastPath",
  "withPartials",
]);

const toLogarithmicScale = (operand: Node): Node => mul(2, applyMath("asinh", operand));

/**
 * Returns the operands through which the node may give a switching function an extremum. An operand of a periodic
 * function is resolved on a linear scale, and any other on a scale that is logarithmic away from zero.
 */
function findArgumentSignals(node: Node, isDependent: (node: Node) => boolean): Signal[] {
  if (node.kind !== "real") return [];
  if (PERIODIC_OPERATORS.has(node.op)) return createSignals(SignalKind.argument, node.args[0]);
  const isProduct =
    (node.op === "mul" || node.op === "div") &&
    isDependent(node.args[1]) &&
    (node.op === "div" || isDependent(node.args[0]));
  if (!isProduct && !PEAKED_OPERATORS.has(node.op)) return [];
  const operands = [...new Set(getSemanticOperands(node))].filter(({ kind }) => kind === "real");
  return createSignals(SignalKind.argument, ...operands.map(toLogarithmicScale));
}

/** Returns the nodes from which `roots` are computed, through variables and calls. */
function computeBackwardSlice(body: Block, roots: readonly Node[]): Set<Node> {
  const [nodes, variables] = [new Set<Node>(), new Set<Variable>()];
  const addNodes = (added: readonly Node[]): void => visitNodes(added, () => {}, nodes);
  addNodes(roots);
  for (let size = -1; size !== nodes.size + variables.size;) {
    size = nodes.size + variables.size;
    walkStatements(body, (s) => {
      if (s.op === "read" && nodes.has(s.result)) variables.add(s.variable);
      if (s.op === "write" && variables.has(s.variable)) addNodes([s.value]);
      if (s.op !== "call" || !getRegions(s).some(({ variable }) => variables.has(variable))) return;
      addNodes(getOperands(s));
      for (const { variable } of getRegions(s)) variables.add(variable);
    });
  }
  return nodes;
}

/**
 * Returns the signals of each node in `body` that has any. `isCallee` is true if the result of `body` may be an operand
 * of a switching function in its caller.
 */
export function findSystemSignals(
  body: Block,
  { onPoint, onState }: SystemDependence,
  isCallee: boolean,
): Map<Node, Signal[]> {
  const signalsByNode = new Map<Node, Signal[]>();
  const addSignals = (node: Node, signals: Signal[]): void => {
    for (const { kind, value } of signals.filter((signal) => onPoint.isDependent(signal.value))) {
      const flag = onState.isDependent(value) ? STATE_SIGNAL_FLAG : 0;
      signalsByNode.getOrInsert(node, []).push({ kind: kind | flag, value });
    }
  };
  const nodes = listDependentNodes(body, onPoint);
  for (const node of nodes) addSignals(node, findBranchSignals(node));
  const slice = computeBackwardSlice(
    body,
    [...signalsByNode.values()].flat().map(({ value }) => value),
  );
  for (const node of nodes)
    if (isCallee || slice.has(node)) addSignals(node, findArgumentSignals(node, onPoint.isDependent));
  return signalsByNode;
}

/** An input signal is constant beyond this, where its operand is about 1e17. Otherwise exp(z) takes 700 intervals. */
const MAX_INPUT_SIGNAL = 80;

const CURVED_OPERATORS = new Set<Node["op"]>(MATH_OPERATORS).difference(
  new Set(["abs", "sign", "floor", "ceil", "trunc", "min", "max"]),
);

function isInLoop(body: Block, node: Node): boolean {
  const schedule = new Schedule(body);
  let isFound = false;
  walkStatements(body, (loop) => {
    if (loop.op === "for" || loop.op === "while")
      walkStatements(loop.body, (s) => (isFound ||= schedule.getNodesBefore(s).includes(node)));
  });
  return isFound;
}

/**
 * Returns the input signals of each node in `body` that has any: the operands through which a smooth function of the
 * time may be a narrow pulse. `isCallee` is true if the result of `body` may be such an operand in its caller.
 */
export function findInputSignals(body: Block, { onTime }: SystemDependence, isCallee: boolean): Map<Node, Signal[]> {
  const { isDependent } = onTime;
  const signalsByNode = new Map<Node, Signal[]>();
  const nodes = listDependentNodes(body, onTime);
  for (const node of nodes.filter(({ op }) => !PERIODIC_OPERATORS.has(op))) {
    const signals = findArgumentSignals(node, isDependent).filter(({ value }) => isDependent(value));
    if (signals.length === 0) continue;
    // A quotient such as t^n / (k^n + t^n) may change where both of its operands exceed the bound.
    if (node.op === "div") signals.push(...createSignals(SignalKind.argument, toLogarithmicScale(node)));
    const bounded = signals.map(({ value }) => max(min(value, MAX_INPUT_SIGNAL), -MAX_INPUT_SIGNAL));
    signalsByNode.set(node, createSignals(SignalKind.argument, ...bounded));
  }
  // A periodic function is a train of pulses only as the operand of another function.
  let hasCall = false;
  walkStatements(body, (s) => (hasCall ||= s.op === "call" && onTime.hasDependentInput(s)));
  const slice = computeBackwardSlice(body, [...signalsByNode.keys()]);
  for (const node of nodes)
    if (PERIODIC_OPERATORS.has(node.op) && (isCallee || hasCall || slice.has(node)))
      signalsByNode.set(node, findArgumentSignals(node, isDependent));
  // A single exponential of a piecewise linear function is largest at an event or an end, where the solver evaluates it.
  const [first] = signalsByNode.keys();
  if (signalsByNode.size !== 1 || first.op !== "exp" || isCallee || hasCall) return signalsByNode;
  const isMonotonic = !nodes.some((node) => node !== first && slice.has(node) && CURVED_OPERATORS.has(node.op));
  if (isMonotonic && !isInLoop(body, first)) signalsByNode.clear();
  return signalsByNode;
}
