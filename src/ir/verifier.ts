// Checks the invariants of the IR that passes and back ends rely on. Tests run it after every pass.
//
// - A pinned node is defined before its use, in the same block or an enclosing one, and is not redefined in its scope.
// - A scalar variable is declared in the same way. It is accessed without an address, and a heap variable with one.
// - Operands have the kinds that their operator or statement requires.
// - Entry and exit markers are balanced within each block.
// - In a body, ids follow program order: a value defined inside a loop has an id of at least the loop's `start`, and
//   one from outside has a lower id. Passes test loop invariance by comparing `latestDefinitionId` with `start`.
import { visitNodes, type Kind, type Node } from "./node.js";
import { printBlocks } from "./printer.js";
import { getBlocks, listResults, getOperands, getResult, isMarker } from "./statement.js";
import type { Argument, Block, Procedure, Statement, Variable } from "./statement.js";

/** A bug in the compiler, never in the user's program. */
export class VerificationError extends Error {
  override name = "VerificationError";
}

/** The kinds of a pure node's operands, or undefined if the operator cannot have the node's kind. */
function getOperandKinds({ op, kind, args }: Node): Kind[] | undefined {
  const repeatKind = (operandKind: Kind): Kind[] => args.map(() => operandKind);
  switch (op) {
    case "add":
    case "sub":
    case "mul":
    case "div":
    case "neg":
    case "min":
    case "max":
      return kind === "bool" ? undefined : repeatKind(kind);
    case "mod":
      return kind === "int" ? repeatKind("int") : undefined;
    case "lt":
    case "le":
    case "eq":
      return kind === "bool" && args[0].kind !== "bool" ? repeatKind(args[0].kind) : undefined;
    case "and":
    case "or":
    case "not":
      return kind === "bool" ? repeatKind("bool") : undefined;
    case "select":
      return ["bool", kind, kind];
    case "toInt":
      return kind === "int" ? ["real"] : undefined;
    case "toReal":
      return kind === "real" ? ["int"] : undefined;
    case "load":
      return ["int"];
    case "fastPath":
      return kind === "real" ? repeatKind("real").with(0, "bool") : undefined;
    default:
      return kind === "real" ? repeatKind("real") : undefined;
  }
}

/** Each operand of the statement whose kind is fixed, with that kind. */
function getKindRequirements(s: Statement): [operand: Node | Variable | undefined, expected: Kind][] {
  switch (s.op) {
    case "allocate":
      return [
        [s.length, "int"],
        [s.result, "int"],
      ];
    case "read":
      return [
        [s.address, "int"],
        [s.result, s.variable.kind],
      ];
    case "write":
      return [
        [s.address, "int"],
        [s.value, s.variable.kind],
      ];
    case "define":
      return [[s.value, s.result.kind]];
    case "check":
      return [[s.condition, "bool"]];
    case "for":
      return [[s.count, "int"]];
    case "while":
      return [[s.running, "bool"]];
    case "if":
      return [[s.test, "bool"]];
    case "declare":
    case "note":
    case "appendMessage":
    case "call":
      return [];
  }
}

class Verifier {
  /** False in a setup, which no pass reads, and whose ids are in any order. */
  isOrdered = false;
  /** The pinned nodes and scalar variables in scope, and the pure nodes that are known to use only those. */
  private readonly inScope = new Set<Node | Variable>();
  /** `inScope` in order of insertion, so that a block can remove its own members at its end. */
  private readonly scopeStack: (Node | Variable)[] = [];
  /** The highest id of a pinned node in scope. */
  maxId = 0;
  private statement: Statement | undefined;

  constructor(private readonly context: string) {}

  define(subject: Node | Variable, minId = 0): void {
    this.assert(!this.inScope.has(subject), `${subject.name ?? "a value"} is defined twice in one scope`);
    this.inScope.add(subject);
    this.scopeStack.push(subject);
    if (!("op" in subject) || subject.op !== "pinned") return;
    this.assert(
      !this.isOrdered || subject.id >= minId,
      `id ${subject.id} is lower than the enclosing loop's start, ${minId}`,
    );
    this.maxId = Math.max(this.maxId, subject.id);
  }

  /** `minId` is the `start` of the innermost enclosing loop. The block's definitions stay in scope. */
  verifyBlock(block: Block, minId = 0): void {
    this.verifyMarkers(block);
    for (const s of block) {
      this.statement = s;
      visitNodes(
        getOperands(s),
        this.verifyNode,
        undefined,
        (node) => node.op === "constant" || this.inScope.has(node),
      );
      for (const [operand, expected] of getKindRequirements(s))
        this.assert(!operand || operand.kind === expected, `an operand is ${operand?.kind}, expected ${expected}`);
      if (s.op === "read" || s.op === "write") this.verifyAccess(s.variable, s.address);
      if (s.op === "while") this.verifyAccess(s.running, undefined);
      if (s.op === "for") this.assert(s.index.tripCount === s.count, "the loop and its index have different counts");
      if (s.op === "for" || s.op === "while")
        this.assert(
          !this.isOrdered || this.maxId < s.start,
          `id ${this.maxId} is in scope, but the loop starts at ${s.start}`,
        );
      for (const inner of getBlocks(s)) this.verifyNestedBlock(s, inner, minId);
      if (s.op === "declare" && s.variable.space === "scalar") this.define(s.variable);
      if (s.op !== "for") for (const result of listResults(s)) this.define(result, minId);
    }
  }

  private verifyMarkers(block: Block): void {
    const openMarkers: Argument[] = [];
    for (const s of block.filter(isMarker)) {
      this.statement = s;
      if (s.callee.edge === "entry") openMarkers.push(s.args[0]);
      if (s.callee.edge === "exit")
        this.assert(openMarkers.pop() === s.args[0], "an exit marker has no matching entry");
    }
    this.assert(openMarkers.length === 0, "an entry marker has no matching exit");
  }

  private verifyNestedBlock(parent: Statement, block: Block, outerMinId: number): void {
    const [scopeSize, maxId] = [this.scopeStack.length, this.maxId];
    const minId = parent.op === "for" || parent.op === "while" ? parent.start : outerMinId;
    if (parent.op === "for") this.define(parent.index, minId);
    this.verifyBlock(block, minId);
    for (const subject of this.scopeStack.splice(scopeSize)) this.inScope.delete(subject);
    this.maxId = maxId;
  }

  private readonly verifyNode = (node: Node): void => {
    this.assert(node.op !== "pinned", `${node.name ?? "a value"} is used outside the scope of its definition`);
    const [actual, expected] = [node.args.map(({ kind }) => kind).join(), getOperandKinds(node)?.join()];
    this.assert(actual === expected, `${node.op} of kind ${node.kind} has operands of kinds ${actual}`);
    this.define(node);
  };

  private verifyAccess(variable: Variable, address: Node | undefined): void {
    const isScalar = variable.space === "scalar";
    this.assert(
      isScalar === !address,
      `${variable.space} variable ${variable.name} has ${address ? "an" : "no"} address`,
    );
    this.assert(!isScalar || this.inScope.has(variable), `scalar ${variable.name} is not declared in this scope`);
  }

  private assert(condition: boolean, message: string): void {
    if (condition) return;
    const excerpt = printBlocks({ "in the statement": this.statement ? [this.statement] : [] }).slice(0, 2000);
    throw new VerificationError(`Invalid IR ${this.context}: ${message}\n${excerpt}`);
  }
}

/**
 * Throws a `VerificationError` that names `context` if `procedure` is invalid. It may use the values that `bind` and
 * `setup` define at their top level. Only `setup` and the procedure's body are verified.
 */
export function verifyProcedure(procedure: Procedure, setup: Block, bind: Block, context: string): void {
  const verifier = new Verifier(context);
  for (const s of bind) if (s.op !== "for" && getResult(s)) verifier.define(getResult(s)!);
  verifier.verifyBlock(setup);
  // A callee may have been lowered in the middle of `bind`, and uses none of its values.
  Object.assign(verifier, { isOrdered: true, maxId: 0 });
  for (const parameter of procedure.parameters) verifier.define(parameter);
  for (const variable of [procedure.result ?? [], procedure.parameterAdjoints ?? []].flat()) verifier.define(variable);
  verifier.verifyBlock(procedure.body);
}
