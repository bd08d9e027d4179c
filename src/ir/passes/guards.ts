// Run-time guards for rewrites that are accurate only in a range of values. A guard that fails adds to a count on the
// heap. The runtime then discards the evaluation, and repeats it in the reference form.
import { createPinned, isConstant, type Node } from "../node.js";
import { abs, gt, lt, or, toReal } from "../operators.js";
import { createAccumulator, declare, createHeapVariable, increment, type Block, type Statement } from "../statement.js";

const FAILURE_COUNT_NAME = "guardFailures";

/** Whether `s` adds to a count of failed guards, or is a branch that does nothing else. Either seldom has an effect. */
export const isGuard = (s: Statement): boolean =>
  s.op === "if"
    ? s.elseBlock.length === 0 && s.thenBlock.every(isGuard)
    : s.op === "write" && s.variable.isAccumulator === true && s.variable.name === FAILURE_COUNT_NAME;

/** A product of `MAX_FACTOR_COUNT` factors within this factor of 1, and their reciprocals, is within 2^±400. */
const MAX_MODERATE_FACTOR = 2 ** 56;
const MAX_FACTOR_COUNT = 7;

function listFactors(node: Node, depth = 0): Node[] {
  const isProduct = ["mul", "mulStrongZero", "div", "neg"].includes(node.op) && depth < MAX_FACTOR_COUNT;
  return isProduct ? node.args.flatMap((arg) => listFactors(arg, depth + 1)) : [node];
}

/**
 * A necessary condition for any of `values` to be outside 2^±400 in magnitude. It tests each distinct factor once, so it
 * is cheap where the values are powers of one scale.
 */
export function hasExtremeFactor(values: readonly Node[]): Node {
  const factors = values.flatMap((value) => {
    const valueFactors = listFactors(value).filter((factor) => !isConstant(factor, 1));
    return valueFactors.length <= MAX_FACTOR_COUNT ? valueFactors : [value];
  });
  return or(...factors.flatMap((x) => [lt(abs(x), 1 / MAX_MODERATE_FACTOR), gt(abs(x), MAX_MODERATE_FACTOR)]));
}

/** The guards that one pass adds to one procedure. They are counted in a scalar, which loops can keep in a register. */
export class Guards {
  private readonly failureCount = createAccumulator(FAILURE_COUNT_NAME);

  /** `address` is that of the count on the heap. */
  constructor(private readonly address: Node) {}

  createGuard(isViolated: Node): Statement {
    return increment(this.failureCount, toReal(isViolated));
  }

  /** Surrounds a body that contains the guards with their declaration and their report. */
  enclose(body: Block): Block {
    const result = createPinned("real");
    return [
      declare(this.failureCount),
      ...body,
      { op: "read", result, variable: this.failureCount },
      increment(createHeapVariable(FAILURE_COUNT_NAME, "real"), result, this.address),
    ];
  }
}
