// Rewrites powers and logs of products in a loop, so that the logs can leave it:
//
//   pow(y[i] / a, b)  =>  exp(b * (log(y[i]) - log(a)))        log(y[i] / a)  =>  log(y[i]) - log(a)
//
// Each factor must be data or loop-invariant. Valid when every factor is positive and finite, and all but one are
// within a factor MAX_FACTOR of 1. The loop is versioned on that condition, whose data-only part is precomputed.
//
// The log's error is at most 2^-52 times its own magnitude plus 34 for each bounded factor, where as written it is 1 for
// each factor. The power's relative error is |b| times that. A value with a discontinuous use is not rewritten.
import { findDiscontinuousInputs } from "../analysis/exactness.js";
import { bool, visitNodes, type Node } from "../node.js";
import { add, and, eq, exp, gt, isFiniteReal, isNaNReal, log, lt, mul, select, sub } from "../operators.js";
import { Rewriter, createSubstitution } from "../rewriter.js";
import { collectOperands, type Block, type For } from "../statement.js";

/** Beyond this, a quotient near 1 would lose too many digits as the difference of two logs. */
const MAX_FACTOR = 2 ** 24;

const isInRange = (x: Node, max: number): Node => and(gt(x, 1 / max), lt(x, max));

class PowerRewriter extends Rewriter {
  /** The powers and logs to rewrite in the loop being copied. */
  private candidates = new Set<Node>();
  private isFactor: (node: Node) => boolean = () => true;
  private depth = 0;

  private exactValues: ReadonlySet<unknown> | undefined;

  constructor(
    private readonly body: Block,
    private readonly isData: (node: Node) => boolean,
  ) {
    super();
  }

  private findFactors(node: Node, isFactor: (node: Node) => boolean): Node[] | undefined {
    if (isFactor(node)) return [node];
    if (node.op !== "mul" && node.op !== "div") return undefined;
    const [a, b] = node.args.map((arg) => this.findFactors(arg, isFactor));
    return a && b && [...a, ...b];
  }

  private expandLog(node: Node): Node {
    if (this.isFactor(node)) return log(this.rewriteNode(node));
    return (node.op === "mul" ? add : sub)(this.expandLog(node.args[0]), this.expandLog(node.args[1]));
  }

  protected override rewriteOperation(original: Node, args: Node[]): Node {
    if (!this.candidates.has(original)) return super.rewriteOperation(original, args);
    const logOfBase = this.expandLog(original.args[0]);
    if (original.op === "log") return logOfBase;
    const logPower = mul(args[1], logOfBase);
    if (this.isFactor(original.args[1])) return exp(logPower);
    // The versioning condition does not cover this exponent, which may be infinite or NaN, and 1 to any power is 1.
    return exp(select(and(eq(logOfBase, 0), isNaNReal(logPower)), 0, logPower));
  }

  protected override rewriteLoop(loop: For): void {
    const isVarying = (node: Node): boolean => node.latestDefinitionId >= loop.start;
    const dependsOnIndexAlone = (node: Node): boolean => node.latestDefinitionId === loop.index.id && this.isData(node);
    const isFactor = (node: Node): boolean => !isVarying(node) || dependsOnIndexAlone(node);
    const candidates = new Set<Node>();
    /** Each depends only on data and the loop's index, or does not vary in the loop. */
    const conditions = new Set<Node>();
    const collectCandidate = (node: Node): void => {
      const factors =
        (node.op === "pow" || node.op === "log") && !this.isData(node) && this.findFactors(node.args[0], isFactor);
      if (!factors || (this.exactValues ??= findDiscontinuousInputs(this.body)).has(node)) return;
      candidates.add(node);
      const unbounded = factors.find(isVarying) ?? factors[0];
      for (const factor of factors) conditions.add(isInRange(factor, factor === unbounded ? Infinity : MAX_FACTOR));
      if (node.op === "pow" && isFactor(node.args[1])) conditions.add(isFiniteReal(node.args[1]));
    };
    // Versioning nested loops would grow the code exponentially.
    if (this.depth === 0)
      visitNodes(collectOperands(loop.body), collectCandidate, undefined, (node) => !isVarying(node));
    if (candidates.size === 0) return super.rewriteLoop(loop);

    const test = and(
      ...[...conditions].filter((condition) => !isVarying(condition)).map(this.rewriteNode),
      this.testEveryIteration([...conditions].filter(isVarying), loop),
    );
    const createVersion = (rewritten: Set<Node>) => (): void => {
      [this.candidates, this.isFactor] = [rewritten, isFactor];
      this.depth++;
      super.rewriteLoop(loop);
      this.depth--;
    };
    this.builder.branch(test, createVersion(candidates), createVersion(new Set()), true);
  }

  private testEveryIteration(conditions: Node[], loop: For): Node {
    if (conditions.length === 0) return bool(true);
    const { builder } = this;
    const allValid = builder.declareScalar("allValid", bool(true));
    const testIteration = (index: Node): void => {
      const substituteIndex = createSubstitution((node) =>
        node === loop.index ? index : node.latestDefinitionId < loop.start ? this.rewriteNode(node) : undefined,
      );
      builder.write(allValid, and(builder.read(allValid), ...conditions.map(substituteIndex)));
    };
    builder.loop(this.rewriteNode(loop.count), testIteration);
    return builder.read(allValid);
  }
}

export const rewritePowers = (body: Block, isData: (node: Node) => boolean): Block =>
  new PowerRewriter(body, isData).run(body);
