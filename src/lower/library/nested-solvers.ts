// Prepares a system's tracer for the solvers and integrals that the system itself calls. Their functions may switch on
// the time or the state that is forwarded to them.
import { Rewriter } from "../../ir/rewriter.js";
import {
  getRegions,
  isCallback,
  walkStatements,
  type Block,
  type Call,
  type Procedure,
  type Region,
} from "../../ir/statement.js";
import { findBranchSignals, listDependentNodes, VariableDependence } from "./signals.js";
import { extractComputation } from "./tracer.js";

const isAlgebraicSolve = ({ callee }: Call): boolean => callee.form === "primitive" && callee.name === "solveAlgebraic";

class RootEvaluator extends Rewriter {
  protected override rewriteCall(call: Call): void {
    super.rewriteCall(call);
    if (!isAlgebraicSolve(call)) return;
    const [root, , table, ...forwarded] = getRegions(call);
    const residual: Region = { ...root, ...this.builder.allocate("residual", "real", this.rewriteNode(root.length)) };
    super.rewriteCall({
      op: "call",
      callee: { form: "procedure", procedure: call.args.find(isCallback)!.procedure },
      args: [
        { ...root, isWritten: false },
        residual,
        table,
        ...forwarded.map((region) => ({ ...region, isImplicit: true })),
      ],
    });
  }
}

/** Follows each algebraic solve by an ordinary call of its function at the root, which the tracer can enter. */
export function evaluateAtRoots(body: Block): Block {
  let hasSolve = false;
  walkStatements(body, (s) => (hasSolve ||= s.op === "call" && isAlgebraicSolve(s)));
  return hasSolve ? new RootEvaluator().run(body) : body;
}

/**
 * Returns the function of an integral or a differential solve, if it has a branch that its forwarded arguments alone
 * select. A branch that also depends on its own variable changes the result continuously.
 */
export function findUntracedSwitch(call: Call): Procedure | undefined {
  const procedure = isAlgebraicSolve(call) ? undefined : call.args.findLast(isCallback)?.procedure;
  if (!procedure) return undefined;
  const computation = extractComputation(procedure.body);
  const onForwarded = new VariableDependence(computation, [], procedure.inputs.slice(0, 1));
  // Every read of the callback's input is at an address that depends on its first parameter.
  const onInput = new VariableDependence(computation, procedure.parameters.slice(0, 1));
  const signals = listDependentNodes(computation, onForwarded).flatMap(findBranchSignals);
  return signals.some(({ value }) => !onInput.isDependent(value)) ? procedure : undefined;
}
