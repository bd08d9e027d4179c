// Estimates the operation count of a procedure, as an expression in the sizes of the data. It uses no timing, so a
// decision based on it is the same on every machine.
import { int, real, visitNodes, type Node } from "../node.js";
import { add, isCostly, max, mul, quotient, select, sqrt, sum, toReal } from "../operators.js";
import { createSubstitution } from "../rewriter.js";
import { Schedule } from "./schedule.js";
import {
  isCallback,
  isNode,
  isRegion,
  listResults,
  getCalledProcedures,
  getRegions,
  walkStatements,
} from "../statement.js";
import type { Block, Call, Procedure, Statement } from "../statement.js";

/** Assumed counts, for those that are known only at run time. */
const DEFAULT_TRIP_COUNT = 6;
const CALLBACK_CALL_COUNT = 200;

const getNodeCost = (node: Node): number =>
  node.op === "special"
    ? 80
    : node.op === "fastPath"
      ? 1
      : node.op === "div" || node.op === "sqrt"
        ? 4
        : isCostly(node)
          ? 16
          : Number(node.kind === "real");

/** A procedure is costed for this many sets of arguments. Following every path of calls could take exponential time. */
const MAX_VARIANTS = 16;

interface Analysis {
  readonly schedule: Schedule;
  readonly localNodes: ReadonlySet<Node>;
  costs: readonly Node[];
}
type Variants = Map<Procedure, Analysis>;

function analyzeProcedure({ parameters, body }: Procedure): Analysis {
  const localNodes = new Set(parameters);
  walkStatements(body, (s) => listResults(s).forEach((result) => localNodes.add(result)));
  return { schedule: new Schedule(body), localNodes, costs: [] };
}

/**
 * `typicalValues` maps pinned nodes of `procedure` to representative values, such as half the trip count for an index.
 */
function estimateProcedureCost(
  procedure: Procedure,
  typicalValues: Map<Node, Node>,
  callers: readonly Procedure[],
  variants: Variants,
): Node {
  if (callers.includes(procedure)) return real(0);
  const analysis = variants.getOrInsertComputed(procedure, analyzeProcedure);
  const earlierCosts = analysis.costs;
  if (earlierCosts.length >= MAX_VARIANTS) return earlierCosts[0];
  const { schedule, localNodes } = analysis;
  const substitute = createSubstitution((node) => typicalValues.get(node));
  const getTypicalValue = (node: Node): Node | undefined => {
    let isKnown = true;
    visitNodes([node], (operand) => (isKnown &&= !localNodes.has(operand) || typicalValues.has(operand)));
    return isKnown ? substitute(node) : undefined;
  };

  const dependsOnLoopIndex = (node: Node): boolean => {
    let varies = false;
    visitNodes([node], (operand) => (varies ||= operand.tripCount !== undefined));
    return varies;
  };

  const estimateCall = (call: Call): Node => {
    const estimateCallee = (called: Procedure, argumentValues: Map<Node, Node>): Node =>
      estimateProcedureCost(called, argumentValues, [...callers, procedure], variants);
    if (call.callee.form === "procedure") {
      const passedArguments = call.args.flatMap((arg) =>
        isNode(arg) ? [arg] : isRegion(arg) && !arg.isImplicit ? [arg.pointer] : [],
      );
      const bindings = call.callee.procedure.parameters.map(
        (parameter, k) => [parameter, passedArguments[k] && getTypicalValue(passedArguments[k])] as const,
      );
      return estimateCallee(
        call.callee.procedure,
        new Map(bindings.filter((binding): binding is [Node, Node] => binding[1] !== undefined)),
      );
    }
    if (call.args.some(isCallback))
      return mul(
        CALLBACK_CALL_COUNT,
        sum(getCalledProcedures(call).map((called) => estimateCallee(called, new Map()))),
      );
    // As for a decomposition of a square matrix.
    const elementCount = toReal(
      sum(getRegions(call).map(({ length }) => getTypicalValue(length) ?? DEFAULT_TRIP_COUNT)),
    );
    return mul(elementCount, sqrt(elementCount));
  };

  const estimateStatement = (s: Statement): Node => {
    if (s.op === "call") return estimateCall(s);
    if (s.op === "while") return mul(DEFAULT_TRIP_COUNT, estimateBlock(s.body));
    if (s.op === "for") {
      const count = getTypicalValue(s.count);
      if (count) typicalValues.set(s.index, quotient(count, 2));
      return mul(toReal(max(count ?? int(DEFAULT_TRIP_COUNT), 0)), estimateBlock(s.body));
    }
    if (s.op !== "if") return real(Number(s.op === "write"));
    const [test, thenCost, elseCost] = [
      getTypicalValue(s.test),
      estimateBlock(s.thenBlock),
      estimateBlock(s.elseBlock),
    ];
    // A condition that depends on a loop index may differ between iterations, so the costlier branch is assumed.
    return test && !dependsOnLoopIndex(s.test) ? select(test, thenCost, elseCost) : max(thenCost, elseCost);
  };

  const estimateBlock = (block: Block): Node => {
    let [constantCost, symbolicCost] = [0, real(0)];
    for (const s of block) {
      for (const node of schedule.getNodesBefore(s)) constantCost += getNodeCost(node);
      const cost = estimateStatement(s);
      if (cost.op === "constant") constantCost += cost.value;
      else symbolicCost = add(symbolicCost, cost);
    }
    return add(symbolicCost, real(constantCost));
  };
  const cost = estimateBlock(procedure.body);
  analysis.costs = [...earlierCosts, cost];
  return cost;
}

/** The returned expression uses only values that are defined outside `procedure`. */
export const estimateCost = (procedure: Procedure): Node => estimateProcedureCost(procedure, new Map(), [], new Map());
