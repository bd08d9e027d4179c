// The analyses that the signals of integrands and of differential equations share (see support/numerics/signals.ts).
// They are on the IR, so they cover inlined functions and loops.
import { isConstant, visitNodes, type Node } from "../../ir/node.js";
import { div, getPartialPairs, neg, sub } from "../../ir/operators.js";
import {
  collectOperands,
  getBlocks,
  getOperands,
  getRegions,
  type Block,
  type Statement,
  type Variable,
} from "../../ir/statement.js";
import { SignalKind } from "../../support/numerics/signals.js";

export interface Signal {
  /** A `SignalKind`, possibly with flags. */
  readonly kind: number;
  readonly value: Node;
}

/** The values that depend on the sources, such as an integration variable, through data or control flow. */
export class VariableDependence {
  private readonly variables: Set<Variable>;
  private readonly nodes: Set<Node>;
  private visited = new Set<Node>();
  /** True if a source reaches a call, or controls the iteration count of a loop. */
  isOpaque = false;

  constructor(body: Block, sources: readonly Node[], sourceVariables: readonly Variable[] = []) {
    this.variables = new Set(sourceVariables);
    this.nodes = new Set(sources);
    // A loop may read a variable before the write that makes it dependent.
    for (let size = -1; size !== this.variables.size;) {
      size = this.variables.size;
      this.visited = new Set();
      this.propagateBlock(body, false);
    }
  }

  readonly isDependent = (root: Node): boolean => {
    visitNodes([root], (node) => node.args.some((arg) => this.nodes.has(arg)) && this.nodes.add(node), this.visited);
    return this.nodes.has(root);
  };

  hasDependentInput(s: Statement): boolean {
    const inputs = s.op === "call" ? getRegions(s).map(({ variable }) => variable) : [];
    if (s.op === "read") inputs.push(s.variable);
    if (s.op === "while") inputs.push(s.running);
    return getOperands(s).some(this.isDependent) || inputs.some((input) => this.variables.has(input));
  }

  private propagateBlock(block: Block, isControlDependent: boolean): void {
    for (const s of block) {
      const isDependent = this.hasDependentInput(s);
      if (isDependent && "result" in s && s.result) this.nodes.add(s.result);
      if (isDependent && (s.op === "call" || s.op === "while" || s.op === "for")) this.isOpaque = true;
      if (isDependent || isControlDependent) {
        if (s.op === "write") this.variables.add(s.variable);
        if (s.op === "call")
          for (const { variable, isWritten } of getRegions(s)) if (isWritten) this.variables.add(variable);
      }
      for (const inner of getBlocks(s)) this.propagateBlock(inner, isControlDependent || isDependent);
    }
  }
}

/** The operands that determine the node's value, without a library formula's internal branches. */
export function getSemanticOperands(node: Node): readonly Node[] {
  if (node.op === "withPartials") return getPartialPairs(node.args).map(([argument]) => argument);
  if (node.op === "fastPath") return node.args.slice(2);
  return node.op === "detach" ? [] : node.args;
}

/** Returns the dependent nodes that determine the operands of the statements in `body`. */
export function listDependentNodes(body: Block, { isDependent }: VariableDependence): Node[] {
  const reachable = new Set(collectOperands(body));
  for (const node of reachable)
    if (isDependent(node)) for (const operand of getSemanticOperands(node)) reachable.add(operand);
  return [...reachable].filter(isDependent);
}

export const createSignals = (kind: SignalKind, ...values: Node[]): Signal[] =>
  values.map((value) => ({ kind, value }));

export const stripDetach = (node: Node): Node => (node.op === "detach" ? node.args[0] : node);

/** Returns the signals whose roots or integer crossings are the steps and kinks of the node's own operation. */
export function findBranchSignals(node: Node): Signal[] {
  // The operands of the call inside `withPartials` are detached, as are those of a comparison in its formula.
  const { callee, args } = node.op === "withPartials" ? node.args[0] : node;
  if (callee === "fmod") return createSignals(SignalKind.integer, div(stripDetach(args[0]), stripDetach(args[1])));
  const [a, b] = node.args;
  switch (node.op) {
    case "lt":
    case "le": {
      // Integers change only at the breakpoints of other signals, and a test for finiteness never changes.
      if (a.kind !== "real" || node.args.some((arg) => isConstant(arg) && !Number.isFinite(arg.value))) return [];
      const [left, right] = node.args.map(stripDetach);
      return createSignals(SignalKind.sign, node.op === "lt" ? sub(left, right) : sub(right, left));
    }
    case "min":
    case "max":
      return a.kind !== "real" || findComponents(node).length > 0 ? [] : createSignals(SignalKind.sign, sub(a, b));
    case "abs":
    case "sign":
      return createSignals(SignalKind.sign, a);
    case "atan2":
      return createSignals(SignalKind.sign, a, b);
    case "floor":
    case "trunc":
    case "toInt":
      return createSignals(SignalKind.integer, a);
    case "ceil":
      return createSignals(SignalKind.integer, neg(a));
    default:
      return [];
  }
}

/** `log_sum_exp`, `log_mix` and `softmax` take the maximum of their detached components. It cancels from the result. */
export const findComponents = (extremum: Node): Node[] =>
  extremum.args.filter(({ op }) => op === "detach").map(stripDetach);
