// Faster forms of division and `pow`, with slightly larger rounding errors. It rewrites only values that depend on a
// parameter and have no discontinuous use, so counts, data and `x / max(x) == 1` stay exact.
//
// In a loop, a division by an invariant or by data becomes a multiplication by the reciprocal, which the derivative
// needs anyway. So does any division by a constant. The error is 1 unit in the last place. A guard fails if the divisor is finite and nonzero but outside
// 2^±MAX_DIVISOR_EXPONENT, where the reciprocal or its adjoint could overflow.
//
// A power becomes exp(y log x), which has a SIMD form. The error is about |y log x| units in the last place, so `pow`
// itself is called where that exceeds MAX_LOG_POWER or is NaN.
import { Activity } from "../analysis/activity.js";
import { computePowerPartials } from "../autodiff/rules.js";
import { findDiscontinuousInputs } from "../analysis/exactness.js";
import { Guards, hasExtremeFactor } from "./guards.js";
import { isConstant, visitNodes, type Node } from "../node.js";
import { abs, and, div, exp, gt, log, lt, mul, or, POWER_FUNCTION, fastPath, withPartials } from "../operators.js";
import { Rewriter } from "../rewriter.js";
import { collectOperands, type Block, type For, type Procedure } from "../statement.js";

const MAX_LOG_POWER = 30;
const MAX_DIVISOR_EXPONENT = 960;

function createFastPower(x: Node, y: Node): Node {
  const logPower = mul(y, log(x));
  const power = fastPath(lt(abs(logPower), MAX_LOG_POWER), exp(logPower), POWER_FUNCTION, [x, y]);
  const [basePartial, exponentPartial] = computePowerPartials(x, y, power);
  return withPartials(power, [
    [x, basePartial],
    [y, exponentPartial],
  ]);
}

function isExtremeDivisor(divisor: Node): Node {
  const isBetween = (lower: number, upper: number): Node => and(gt(abs(divisor), lower), lt(abs(divisor), upper));
  const isExtreme = or(isBetween(0, 2 ** -MAX_DIVISOR_EXPONENT), isBetween(2 ** MAX_DIVISOR_EXPONENT, Infinity));
  // The first operand is implied by the second, and is cheaper.
  return and(hasExtremeFactor([divisor]), isExtreme);
}

const isModerateConstant = (x: Node): boolean =>
  isConstant(x) && Math.abs(Math.log2(Math.abs(x.value))) < MAX_DIVISOR_EXPONENT;

class FastMathRewriter extends Rewriter {
  hasGuards = false;
  private loopStart = 0;
  /** The original divisors that have no guard yet. Each gets one after the outermost loop in which it is invariant. */
  private readonly unguardedDivisors = new Set<Node>();

  constructor(
    private readonly activity: Activity,
    private readonly exactValues: ReadonlySet<unknown>,
    private readonly isPrecomputed: (node: Node) => boolean,
    private readonly guards: Guards,
    private readonly usesReciprocals: boolean,
  ) {
    super();
  }

  protected override rewriteLoop(loop: For): void {
    const [outerStart, outerDivisors] = [this.loopStart, new Set(this.unguardedDivisors)];
    this.loopStart = loop.start;
    super.rewriteLoop(loop);
    this.loopStart = outerStart;
    for (const divisor of this.unguardedDivisors.difference(outerDivisors)) {
      if (divisor.latestDefinitionId < outerStart) continue;
      this.emitGuard(this.rewriteNode(divisor));
      this.unguardedDivisors.delete(divisor);
    }
  }

  private emitGuard(divisor: Node): void {
    this.builder.emit(this.guards.createGuard(isExtremeDivisor(divisor)));
    this.hasGuards = true;
  }

  protected override rewriteOperation(original: Node, args: Node[]): Node {
    if (this.exactValues.has(original)) return super.rewriteOperation(original, args);
    if (original.op === "pow" && this.activity.has(original)) return createFastPower(args[0], args[1]);
    if (original.op === "div" && isModerateConstant(args[1]) && this.activity.has(original))
      return mul(args[0], div(1, args[1]));
    const isRepeated =
      original.op === "div" && this.loopStart > 0 && original.args[0].latestDefinitionId >= this.loopStart;
    if (!isRepeated || !this.usesReciprocals || !this.activity.has(original))
      return super.rewriteOperation(original, args);
    const [, divisor] = original.args;
    if (divisor.latestDefinitionId < this.loopStart) this.unguardedDivisors.add(divisor);
    else if (this.isPrecomputed(divisor)) this.emitGuard(args[1]);
    else return super.rewriteOperation(original, args);
    const product = mul(args[0], div(1, args[1]));
    product.name ??= original.name;
    return product;
  }
}

/** The quotient whose difference from 1 this node takes, directly or as a log. That would amplify the reciprocal's error. */
function findRatio({ op, args }: Node): Node | undefined {
  const isRatioUse = op === "log" || op === "pow" || (op === "sub" && args.some((arg) => isConstant(arg, 1)));
  return isRatioUse ? args.find((arg) => arg.op === "div") : undefined;
}

/** `isPrecomputed` is true of the divisors whose reciprocals and guards will be computed once, in the setup. */
export function applyFastMath(
  { body, inputs, isBatch }: Procedure,
  isPrecomputed: (node: Node) => boolean,
  guardAddress: Node,
): Block {
  let hasCandidate = false;
  visitNodes(collectOperands(body), ({ op }) => (hasCandidate ||= op === "div" || op === "pow"));
  if (!hasCandidate) return body;
  const guards = new Guards(guardAddress);
  const exactValues = findDiscontinuousInputs(body);
  visitNodes(collectOperands(body), (node) => findRatio(node) && exactValues.add(findRatio(node)!));
  const rewriter = new FastMathRewriter(new Activity({ body, inputs }), exactValues, isPrecomputed, guards, !isBatch);
  const rewritten = rewriter.run(body);
  return rewriter.hasGuards ? guards.enclose(rewritten) : rewritten;
}
