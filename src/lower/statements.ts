// Lowers statements. The IR has no jumps, so `break`, `continue` and `return` clear flags that guard later statements.
import { mayJump, neverFallsThrough } from "../checker/jumps.js";
import { isInvariantBound, isModifiedBy } from "../checker/loop-invariance.js";
import type { Expression, Statement, VariableSymbol } from "../checker/typed-tree.js";
import { bool, int, type Node } from "../ir/node.js";
import { add, le, lt, mod, mul, quotient, select, sub } from "../ir/operators.js";
import type { Variable } from "../ir/statement.js";
import { lowerAssignment } from "./assignment.js";
import { lowerCall } from "./calls.js";
import { createEmitter, type Context } from "./context.js";
import { declareVariable } from "./declarations.js";
import { isData, lowerCondition, lowerExpression, lowerScalar } from "./expressions.js";
import { getSubtensor } from "./indexing.js";
import { lowerMessage } from "./messages.js";
import { lowerProfileBlock } from "./profile-markers.js";
import { emitSourceNote } from "./source-notes.js";
import { lowerTilde } from "./tilde.js";
import { asTensor, createScalar, evaluateIfScalar, getLeaves, mapLeaves, type Value } from "./value.js";

/** The flags that jumps clear, and the destination of a returned value. */
export interface JumpTargets {
  /** True until a jump skips the rest of the innermost loop body or function. */
  readonly reachableFlag?: Variable;
  /** True while the innermost loop should continue. */
  readonly loopFlag?: Variable;
  /** The flags of the function and of its loops. */
  readonly returnFlags?: readonly Variable[];
  readonly setResult?: (value: Value) => void;
}

export function lowerStatements(context: Context, statements: readonly Statement[], jumps: JumpTargets = {}): void {
  const { ir } = context;
  for (const [statementIndex, s] of statements.entries()) {
    if (!mayJump(s) || statementIndex === statements.length - 1) {
      lowerStatement(context, s, jumps);
      continue;
    }
    const rest = statements.slice(statementIndex + 1);
    // `if (c) return x; rest` is `if (c) return x; else rest`, which needs no flag.
    if (s.kind === "if" && (neverFallsThrough(s.thenBranch) || neverFallsThrough(s.elseBranch))) {
      const appendRest = (branch: Statement | undefined): Statement =>
        neverFallsThrough(branch) ? branch! : { kind: "block", body: branch ? [branch, ...rest] : rest, span: s.span };
      return lowerStatement(
        context,
        { ...s, thenBranch: appendRest(s.thenBranch), elseBranch: appendRest(s.elseBranch) },
        jumps,
      );
    }
    lowerStatement(context, s, jumps);
    return ir.branch(ir.read(jumps.reachableFlag!), () => lowerStatements(context, rest, jumps));
  }
}

function lowerLoopBody(context: Context, body: Statement, jumps: JumpTargets, loopFlag?: Variable): void {
  const reachableFlag = mayJump(body) ? context.ir.declareScalar("reached", bool(true)) : undefined;
  const flags = [reachableFlag, loopFlag].filter((flag) => flag !== undefined);
  lowerStatement(context, body, {
    ...jumps,
    reachableFlag,
    loopFlag,
    returnFlags: [...(jumps.returnFlags ?? []), ...flags],
  });
}

/** Repeats `body`, after `bindVariable` has bound the loop variable. A loop that may exit early becomes a `while`. */
function lowerCountedLoop(
  context: Context,
  count: Node,
  name: string,
  body: Statement,
  jumps: JumpTargets,
  bindVariable: (index: Node) => void,
): void {
  const { ir } = context;
  if (!mayJump(body, ["break", "return"]))
    return ir.loop(count, (index) => (bindVariable(index), lowerLoopBody(context, body, jumps)), { name });
  const counter = ir.declareScalar(name, int(0));
  const loopFlag = ir.declareScalar("repeats", lt(0, count));
  ir.repeatWhile(loopFlag, () => {
    const index = ir.read(counter);
    ir.write(counter, add(index, 1));
    ir.write(loopFlag, lt(add(index, 1), count));
    bindVariable(index);
    lowerLoopBody(context, body, jumps, loopFlag);
  });
}

/** CmdStan evaluates the upper bound before every iteration. Where that is not observable, the loop is counted. */
function lowerFor(context: Context, s: Extract<Statement, { kind: "for" }>, jumps: JumpTargets): void {
  const { ir } = context;
  const from = lowerScalar(context, s.from);
  const bindIndex = (value: Node): void =>
    void context.bindings.set(s.symbol, { value: createScalar(value), isData: true });
  if (isInvariantBound(s.to, s.body)) {
    const count = add(sub(lowerScalar(context, s.to), from), 1);
    return lowerCountedLoop(context, count, s.symbol.name, s.body, jumps, (index) => bindIndex(add(from, index)));
  }
  const counter = ir.declareScalar(s.symbol.name, from);
  const loopFlag = ir.declareScalar("repeats", bool(true));
  ir.repeatWhile(loopFlag, () => {
    const index = ir.read(counter);
    const iterate = (): void => {
      ir.write(counter, add(index, 1));
      bindIndex(index);
      lowerLoopBody(context, s.body, jumps, loopFlag);
    };
    ir.branch(le(index, lowerScalar(context, s.to)), iterate, () => ir.write(loopFlag, bool(false)));
  });
}

/** As in CmdStan, a loop over a variable sees the body's assignments to it, and a loop over an expression does not. */
function lowerForeach(context: Context, s: Extract<Statement, { kind: "foreach" }>, jumps: JumpTargets): void {
  const emitter = createEmitter(context, s.span);
  const needsCopy = s.container.kind !== "variable" && isModifiedBy(s.container, s.body);
  const container = mapLeaves(lowerExpression(context, s.container), (leaf) =>
    needsCopy ? emitter.copy(leaf) : emitter.materialize(leaf),
  );
  const [{ dims }] = getLeaves(container);
  const bind = (symbol: VariableSymbol, ...indices: Node[]): void => {
    // A container is copied, since the body may assign to the array that it came from.
    const value = mapLeaves(container, (leaf) => {
      const element = getSubtensor(emitter, leaf, ...indices);
      return element.dims.length > 0 && element.storage?.variable
        ? emitter.copy(element, symbol.name)
        : evaluateIfScalar(element);
    });
    context.bindings.set(symbol, { value, isData: isData(context, s.container) });
  };
  if (!s.container.type.kind.endsWith("matrix"))
    return lowerCountedLoop(context, dims[0], "k", s.body, jumps, (k) => bind(s.symbol, k));
  // The order is row-major, as in CmdStan, although its manual says column-major.
  lowerCountedLoop(context, mul(dims[0], dims[1]), "k", s.body, jumps, (k) =>
    bind(s.symbol, quotient(k, dims[1]), mod(k, dims[1])),
  );
}

function lowerSum(context: Context, e: Expression): Node {
  const terms = asTensor(lowerExpression(context, e));
  return createEmitter(context, e.span).emitSum(terms, terms.at);
}

function lowerStatement(context: Context, s: Statement, jumps: JumpTargets): void {
  const { ir } = context;
  const clearFlags = (flags: readonly (Variable | undefined)[]): void =>
    flags.forEach((flag) => ir.write(flag!, bool(false)));
  emitSourceNote(context, s);
  switch (s.kind) {
    case "declare":
      return declareVariable(context, s);
    case "assign":
      return lowerAssignment(context, s.target, s.value, s.span);
    case "increment": {
      const shardedCall = s.accumulator === "target" && context.shardPlan?.claimShardableCall(context.target, s.value);
      if (shardedCall)
        return ir.increment(
          context.shardPlan!.shardedTarget,
          lowerSum({ ...context, shardedCallSpan: shardedCall.span }, s.value),
        );
      const total = lowerSum(context, s.value);
      return ir.increment(context.target, s.accumulator === "target" ? total : select(context.jacobian, total, 0));
    }
    case "tilde":
      return lowerTilde(context, s.density, s.truncation, s.span);
    case "call":
      if (context.lowerRecording && s.callee.kind === "library") return context.lowerRecording(s, s.span);
      return void lowerCall(context, s, s.span, undefined);
    case "block":
      return s.profileName !== undefined && context.compilation.profileNames
        ? lowerProfileBlock(context, s.profileName, s.body, (inner) => lowerStatements(inner, s.body, jumps))
        : lowerStatements(context, s.body, jumps);
    case "if":
      return ir.branch(
        lowerCondition(context, s.test),
        () => lowerStatement(context, s.thenBranch, jumps),
        () => s.elseBranch && lowerStatement(context, s.elseBranch, jumps),
      );
    case "while": {
      const loopFlag = ir.declareScalar("repeats", bool(true));
      const iterate = (): void => lowerLoopBody(context, s.body, jumps, loopFlag);
      return ir.repeatWhile(loopFlag, () =>
        ir.branch(lowerCondition(context, s.test), iterate, () => clearFlags([loopFlag])),
      );
    }
    case "for":
      return lowerFor(context, s, jumps);
    case "foreach":
      return lowerForeach(context, s, jumps);
    case "continue":
      return clearFlags([jumps.reachableFlag]);
    case "break":
      return clearFlags([jumps.reachableFlag, jumps.loopFlag]);
    case "return":
      if (s.value) jumps.setResult!(lowerExpression(context, s.value));
      return clearFlags(jumps.returnFlags!);
    case "print":
    case "reject":
    case "fatal_error":
      return lowerMessage(context, s.kind, s.segments, s.span);
  }
}
