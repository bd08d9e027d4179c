// Finds the values whose rounding a program can observe, which no pass may approximate.
import { Activity } from "./activity.js";
import { isConstant, visitNodes, type Node } from "../node.js";
import { matchFinitenessTest, sub } from "../operators.js";
import { getOperands, getRegions, walkStatements, type Block, type Procedure, type Variable } from "../statement.js";

const ROUNDING_OPERATORS = new Set<Node["op"]>(["floor", "ceil", "trunc", "toInt"]);

/** `x / max(x) - 1`, for example. */
const hasConstantOffset = ({ op, args }: Node): boolean =>
  (op === "add" || op === "sub") && args.some((arg) => isConstant(arg));

/**
 * Whether `node` is discontinuous at a value that an operand may take exactly: an integer, or another operand. An
 * inequality between two computed reals is excluded, since functions such as `log_sum_exp` use one only to select
 * between equivalent formulas. So is the sign of a product or quotient, which rounding does not change.
 */
function isDiscontinuous(node: Node): boolean {
  const { op, args } = node;
  if (ROUNDING_OPERATORS.has(op) || node.callee === "fmod") return true;
  if ((op !== "eq" && op !== "lt" && op !== "le") || args[0].kind !== "real" || matchFinitenessTest(node)) return false;
  const threshold = args.find((arg) => isConstant(arg))?.value;
  if (threshold === undefined) return op === "eq";
  return threshold === 0 ? args.some(hasConstantOffset) : Number.isSafeInteger(threshold);
}

/** Matches `a == b ? 0 : a - b`, which is continuous. `log_sum_exp` subtracts equal infinities in this way. */
function isGuardedDifference({ op, args: [test, thenValue, elseValue] }: Node): boolean {
  if (op !== "select" || test.op !== "eq" || !isConstant(thenValue, 0) || elseValue.kind !== "real") return false;
  const [a, b] = test.args;
  return elseValue === sub(a, b) || elseValue === sub(b, a);
}

/** The backward slice of the discontinuous operations: the nodes and variables from which their operands are computed. */
export function findDiscontinuousInputs(body: Block): Set<Node | Variable> {
  const sources = new Map<Node | Variable, (Node | Variable)[]>();
  const addSource = (subject: Node | Variable, source: Node | Variable): unknown =>
    sources.getOrInsert(subject, []).push(source);
  const slice = new Set<Node | Variable>();
  const seedSlice = (node: Node): void => {
    if (isDiscontinuous(node)) for (const arg of node.args) slice.add(arg);
  };
  const seedOperands = (user: Node): void => user.args.slice(Number(isGuardedDifference(user))).forEach(seedSlice);
  const visited = new Set<Node>();
  walkStatements(body, (s) => {
    // A check rejects a point, and a change of rounding moves only the boundary of the rejected set.
    if (s.op !== "check") {
      getOperands(s).forEach(seedSlice);
      visitNodes(getOperands(s), seedOperands, visited);
    }
    if (s.op === "read") addSource(s.result, s.variable);
    if (s.op === "write") addSource(s.variable, s.value);
    if (s.op !== "call") return;
    const { outputs = [], inputs = [] } = Object.groupBy(getRegions(s), ({ isWritten }) =>
      isWritten ? "outputs" : "inputs",
    );
    for (const output of outputs) for (const input of inputs) addSource(output.variable, input.variable);
  });
  for (const subject of slice) {
    // The results of `exp` and of special functions are not exact as written either.
    const operands = "op" in subject && subject.op !== "exp" && subject.op !== "special" ? subject.args : [];
    for (const source of [...operands, ...(sources.get(subject) ?? [])]) slice.add(source);
  }
  return slice;
}

/**
 * Returns a test of whether a scalar's terms must be added as written. They may be regrouped only in an accumulator, or in
 * a sum that varies smoothly with the parameters and has no discontinuous use. A sum of data or of counts is exact.
 */
export function createExactSumTest(procedure: Pick<Procedure, "body" | "inputs">): (sum: Variable) => boolean {
  let activity: Activity | undefined;
  let slice: Set<Node | Variable> | undefined;
  return (sum) =>
    !sum.isAccumulator &&
    (!(activity ??= new Activity(procedure)).variables.has(sum) ||
      (slice ??= findDiscontinuousInputs(procedure.body)).has(sum));
}
