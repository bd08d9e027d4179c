// Identities of real arithmetic that save a special function for each row. They rewrite only values that depend on a
// parameter and have no discontinuous use.
//
//   mu * phi + (1 - mu) * phi  =>  phi              as in a beta regression, whose lgamma of it can then leave the loop
//   log(a / exp(x))            =>  log(a) - x       as in a gamma regression, and likewise for exp(x) / a
//   log10(x), log2(x)          =>  log(x) * c       which has a SIMD form
//
// The first is exact, and a guard fails if a product is not finite. The second has an error of one unit in the last place
// of its larger term, and the third of two units.
import { Activity } from "../analysis/activity.js";
import { findDiscontinuousInputs } from "../analysis/exactness.js";
import { isConstant, visitNodes, type Node } from "../node.js";
import { detach, isFiniteReal, log, mul, not, sub } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import { collectOperands, type Block, type Procedure } from "../statement.js";
import { Guards } from "./guards.js";

/**
 * Returns phi if `node` passes mu * phi + (1 - mu) * phi, in any order, to a library function that has its own partials.
 * Such a function compares its argument only to select between equivalent formulas.
 */
function matchSplitTotal(node: Node): Node | undefined {
  if (node.op !== "detach") return undefined;
  const [{ op, args }] = node.args;
  if (op !== "add" || args.some((term) => term.op !== "mul")) return undefined;
  const total = args[0].args.find((factor) => args[1].args.includes(factor));
  if (!total) return undefined;
  const [a, b] = args.map((term) => term.args[1 - term.args.indexOf(total)]);
  const isComplement = (x: Node, y: Node): boolean => x.op === "sub" && isConstant(x.args[0], 1) && x.args[1] === y;
  return isComplement(a, b) || isComplement(b, a) ? total : undefined;
}

function rewriteLog({ op, args: [x] }: Node): Node | undefined {
  if (op === "log10" || op === "log2") return mul(log(x), op === "log2" ? Math.LOG2E : Math.LOG10E);
  // `log` cancels the exponential.
  const isExpQuotient = op === "log" && x.op === "div" && x.args.some((arg) => arg.op === "exp");
  return isExpQuotient ? sub(log(x.args[0]), log(x.args[1])) : undefined;
}

class IdentityRewriter extends Rewriter {
  hasGuards = false;

  constructor(
    private readonly candidates: ReadonlySet<Node>,
    private readonly guards: Guards,
  ) {
    super();
  }

  protected override rewriteOperation(original: Node, args: Node[]): Node {
    const node = super.rewriteOperation(original, args);
    if (!this.candidates.has(original)) return node;
    const total = matchSplitTotal(node);
    if (!total) return rewriteLog(node) ?? node;
    this.builder.emit(this.guards.createGuard(not(isFiniteReal(node))));
    this.hasGuards = true;
    return detach(total);
  }
}

export function applyIdentities({ body, inputs }: Procedure, guardAddress: Node): Block {
  const matches: Node[] = [];
  let hasRemainder = false;
  visitNodes(collectOperands(body), (node) => {
    if (matchSplitTotal(node) ?? rewriteLog(node)) matches.push(node);
    // This is the one discontinuous function that has its own partials.
    hasRemainder ||= node.callee === "fmod";
  });
  if (matches.length === 0) return body;
  const [activity, exactValues] = [new Activity({ body, inputs }), findDiscontinuousInputs(body)];
  const guards = new Guards(guardAddress);
  const isCandidate = (node: Node): boolean =>
    node.op === "detach" ? activity.has(node.args[0]) && !hasRemainder : activity.has(node) && !exactValues.has(node);
  const rewriter = new IdentityRewriter(new Set(matches.filter(isCandidate)), guards);
  const rewritten = rewriter.run(body);
  return rewriter.hasGuards ? guards.enclose(rewritten) : rewritten;
}
