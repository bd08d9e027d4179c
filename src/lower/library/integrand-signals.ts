// Finds the signals of an integrand (see support/numerics/signals.ts): the operands whose roots and extrema locate its
// steps, kinks and mixture components.
import { real, type Node } from "../../ir/node.js";
import { abs, add, log, mul, neg, sub } from "../../ir/operators.js";
import { walkStatements, type Block } from "../../ir/statement.js";
import { SignalKind } from "../../support/numerics/signals.js";
import {
  createSignals,
  findBranchSignals,
  findComponents,
  getSemanticOperands,
  listDependentNodes,
  type Signal,
  type VariableDependence,
} from "./signals.js";

class SignalFinder {
  constructor(private readonly isDependent: (node: Node) => boolean) {}

  /** Returns the signals of the node's own operation. */
  findSignals(node: Node): Signal[] {
    const [a, b] = node.args;
    const branchSignals = findBranchSignals(node);
    if (branchSignals.length > 0) return branchSignals;
    switch (node.op) {
      case "min":
      case "max":
        return createSignals(SignalKind.exponent, ...findComponents(node));
      case "sqrt":
      case "cbrt":
      case "log":
      case "log2":
      case "log10":
        return createSignals(SignalKind.sign, a);
      case "log1p":
        return createSignals(SignalKind.sign, add(1, a));
      case "hypot":
        return createSignals(SignalKind.sign, a, b);
      case "div":
        return node.kind === "real" ? createSignals(SignalKind.sign, b) : [];
      case "pow":
        return [
          ...createSignals(SignalKind.sign, a),
          ...createSignals(SignalKind.exponent, this.getLogMagnitude(node)),
        ];
      case "exp":
      case "expm1":
        return createSignals(SignalKind.exponent, a);
      case "add":
      case "sub":
        return node.args.flatMap((term) => this.findProductSignals(term));
      case "atan":
      case "sinh":
      case "cosh":
      case "tanh":
      case "asinh":
        return createSignals(SignalKind.argument, a);
      case "special":
      case "fastPath":
      case "withPartials":
        return createSignals(SignalKind.argument, ...getSemanticOperands(node));
      default:
        return [];
    }
  }

  /** A term such as `x^a * exp(-b * x)` has a peak that none of its factors has. */
  findProductSignals(term: Node): Signal[] {
    const factors = this.getFactors(term);
    const hasPeak = factors.length > 1 && factors.some(({ op }) => op === "pow" || op === "exp");
    return hasPeak ? [{ kind: SignalKind.exponent, value: this.getLogMagnitude(term) }] : [];
  }

  /** Returns the dependent factors of a product or quotient, down to `depth` operations. */
  private getFactors(node: Node, depth = MAX_PRODUCT_DEPTH): Node[] {
    if (!this.isDependent(node)) return [];
    const isProduct = depth > 0 && node.kind === "real" && ["mul", "div", "neg"].includes(node.op);
    return isProduct ? node.args.flatMap((arg) => this.getFactors(arg, depth - 1)) : [node];
  }

  /** Returns log |node| up to a constant, in a form that does not underflow. */
  private getLogMagnitude(node: Node, depth = MAX_PRODUCT_DEPTH): Node {
    if (!this.isDependent(node)) return real(0);
    const [a, b] = node.args;
    const recurse = (operand: Node): Node => this.getLogMagnitude(operand, depth - 1);
    if (node.op === "exp") return a;
    if (node.op === "pow") return mul(b, log(abs(a)));
    if (depth > 0 && node.op === "neg") return recurse(a);
    if (depth > 0 && node.op === "mul") return add(recurse(a), recurse(b));
    return depth > 0 && node.op === "div" ? sub(recurse(a), recurse(b)) : log(abs(node));
  }
}

/** Repeated squaring shares operands, so an unlimited traversal of a product could take exponential time. */
const MAX_PRODUCT_DEPTH = 8;

/**
 * Returns the signals of each node in `body` that has any. `x` is the integration variable: as a signal it would only
 * locate zero, which is always an edge.
 */
export function findSignals(body: Block, x: Node, dependence: VariableDependence): Map<Node, Signal[]> {
  const { isDependent } = dependence;
  const finder = new SignalFinder(isDependent);
  const signalsByNode = new Map<Node, Signal[]>();
  const addSignals = (node: Node, signals: Signal[]): void => {
    const useful = signals.filter(
      ({ kind, value }) => isDependent(value) && (kind === SignalKind.integer || (value !== x && value !== neg(x))),
    );
    if (useful.length > 0) signalsByNode.set(node, [...(signalsByNode.get(node) ?? []), ...useful]);
  };
  walkStatements(body, (s) => {
    if (s.op === "write" && s.isIncrement) addSignals(s.value, finder.findProductSignals(s.value));
  });
  for (const node of listDependentNodes(body, dependence)) addSignals(node, finder.findSignals(node));
  return signalsByNode;
}
