// Appends statements to a procedure. As it goes it forwards writes to reads, drops overwritten writes and repeated
// checks, and resolves constant branches.
import { getEffects } from "./analysis/effects.js";
import { getElementName } from "./linear-form.js";
import {
  createConstant,
  isConstant,
  createLoopIndex,
  getNextId,
  createPinned,
  int,
  type Kind,
  type Node,
} from "./node.js";
import { add, convertKind, neg, not, toInt, type Operand } from "./operators.js";
import { Scope } from "./scope.js";
import {
  assign,
  canReorderTerms,
  declare,
  createHeapVariable,
  increment,
  isMarker,
  createScalarVariable,
} from "./statement.js";
import type { Block, Failure, Statement, Variable, Write } from "./statement.js";

export interface LoopOptions {
  readonly name?: string;
  /** Every variable that the body writes. If omitted, no value known before the loop is forwarded into the body. */
  readonly writtenVariables?: ReadonlySet<Variable>;
}

/** The terms that, added to `base` one after another, give exactly `value`. */
function findAddends(base: Node, value: Node, depth = 0): Node[] | undefined {
  if (value === base) return [];
  if ((value.op !== "add" && value.op !== "sub") || depth > 3) return undefined;
  const [a, b] = value.args;
  const inFirst = findAddends(base, a, depth + 1);
  if (inFirst) return [...inFirst, value.op === "add" ? b : neg(b)];
  const inSecond = value.op === "add" ? findAddends(base, b, depth + 1) : undefined;
  return inSecond && [...inSecond, a];
}

const MAX_FORWARDED_TERM_COUNT = 16;

/** Each use of an int sum rebuilds its terms, so forwarding a position that only grows would take quadratic time. */
function isLongIntSum(value: Node): boolean {
  let termCount = 1;
  for (let sum = value; sum.kind === "int" && (sum.op === "add" || sum.op === "sub"); sum = sum.args[0])
    if (++termCount > MAX_FORWARDED_TERM_COUNT) return true;
  return false;
}

/** Generic array names, from which the values stored in the array are not named. */
const ANONYMOUS_ARRAY_NAMES = new Set(["temporary", "list", "row", "table", "parameters", "args", "output", "adjoint"]);

export class Builder {
  private scope = new Scope();
  /** Values that were read from a variable, rather than computed and stored there. */
  private readonly readSources = new WeakMap<Node, Variable>();

  finish(): Block {
    return this.scope.finish();
  }

  get isAtTopLevel(): boolean {
    return !this.scope.parent;
  }

  /** Appends `statement` without simplifying it. */
  emit(statement: Statement): void {
    this.scope.push(statement);
    if (statement.op === "note") return this.scope.keepWrites();
    if (isMarker(statement)) return this.scope.stopForwarding();
    if (statement.op === "declare" || statement.op === "allocate" || statement.op === "appendMessage") return;
    const { reads, writes } = getEffects(statement);
    this.scope.recordAccess(reads, writes);
  }

  declare(variable: Variable): Variable {
    this.emit(declare(variable));
    if (variable.space === "scalar") this.scope.recordRead(variable, undefined, createConstant(variable.kind, 0));
    return variable;
  }

  /** Declares a mutable scalar with the kind and value of `initial`. */
  declareScalar(name: string, initial: Node): Variable {
    const variable = this.declare(createScalarVariable(name, initial.kind));
    this.write(variable, initial);
    return variable;
  }

  /** Allocates `length` uninitialized elements for the declared `variable`, and returns their address. */
  reserve(variable: Variable, length: Node): Node {
    const result = createPinned("int", variable.name);
    this.emit({ op: "allocate", result, variable, length });
    return result;
  }

  allocate(name: string, kind: Kind, length: Operand): { variable: Variable; pointer: Node } {
    const variable = this.declare(createHeapVariable(name, kind));
    return { variable, pointer: this.reserve(variable, toInt(length)) };
  }

  read(variable: Variable, address?: Node): Node {
    const knownValue = this.scope.getValue(variable, address);
    if (knownValue) return knownValue;
    const result = createPinned(variable.kind);
    this.scope.push({ op: "read", result, variable, address });
    this.scope.recordRead(variable, address, result);
    this.readSources.set(result, variable);
    return result;
  }

  /** Records that the element at `address` equals `value`, so that a later read is forwarded. */
  assume(variable: Variable, address: Node, value: Node): void {
    this.scope.recordRead(variable, address, value);
  }

  write(variable: Variable, operand: Node, address?: Node): void {
    const value = convertKind(operand, variable.kind);
    const current = this.scope.getValue(variable, address);
    if (value === current) return;
    if (
      address &&
      value.latestDefinitionId > 0 &&
      variable.space === "heap" &&
      !ANONYMOUS_ARRAY_NAMES.has(variable.name)
    )
      value.name ??= getElementName(address);
    // `x = x + y` becomes `x += y`, which loops may reorder.
    const isRead = current && variable.kind === "real" && this.readSources.get(current) === variable;
    const addends = isRead && findAddends(current, value);
    if (addends) return addends.forEach((addend) => this.increment(variable, addend, address));
    this.scope.retractWrite(variable, address);
    this.pushWrite(assign(variable, value, address), value);
  }

  increment(variable: Variable, operand: Operand, address?: Node): void {
    const value =
      typeof operand === "number" ? createConstant(variable.kind, operand) : convertKind(operand, variable.kind);
    if (isConstant(value, 0)) return;
    const current = this.scope.getValue(variable, address);
    // Merging `x += a; x += b` into `x += a + b` changes the rounding. Merging into an assignment does not.
    const canMerge = canReorderTerms(variable) || this.scope.findUnreadWrite(variable, address)?.isIncrement === false;
    const earlier = canMerge ? this.scope.retractWrite(variable, address) : undefined;
    const merged = earlier ? add(earlier.value, value) : value;
    const write = (earlier?.isIncrement === false ? assign : increment)(variable, merged, address);
    this.pushWrite(write, write.isIncrement ? current && add(current, value) : merged);
  }

  private pushWrite(write: Write, value: Node | undefined): void {
    this.scope.pushWrite(write, value && isLongIntSum(value) ? undefined : value);
  }

  decrement(variable: Variable, value: Node, address?: Node): void {
    this.increment(variable, neg(value), address);
  }

  check(condition: Node, failure: Failure): void {
    if (isConstant(condition, 1) || (!isConstant(condition) && this.scope.isAssumed(condition))) return;
    this.scope.push({ op: "check", condition, failure });
    this.scope.assume(condition);
  }

  /** Builds a block without appending it. The block may use every value that is in scope here. */
  buildNested(build: () => void, writtenVariables?: ReadonlySet<Variable> | "any"): Block {
    const outer = this.scope;
    this.scope = new Scope(outer, writtenVariables);
    build();
    const block = this.scope.finish();
    this.scope = outer;
    return block;
  }

  /** Runs `build`'s statements for each index from 0 to `count` - 1. */
  loop(count: Operand, build: (index: Node) => void, { name, writtenVariables }: LoopOptions = {}): void {
    const tripCount = toInt(count);
    if (isConstant(tripCount) && tripCount.value <= 1) return tripCount.value === 1 ? build(int(0)) : undefined;
    const index = createLoopIndex(tripCount, name);
    const body = this.buildNested(() => build(index), writtenVariables ?? "any");
    if (body.length > 0) this.emit({ op: "for", start: index.id, index, count: tripCount, body });
  }

  repeatWhile(running: Variable, build: () => void, writtenVariables?: ReadonlySet<Variable>): void {
    const start = getNextId();
    this.emit({ op: "while", start, running, body: this.buildNested(build, writtenVariables ?? "any") });
  }

  branch(test: Node, buildThen: () => void, buildElse?: () => void, isVersioned?: boolean): void {
    if (isConstant(test)) return test.value ? buildThen() : buildElse?.();
    if (this.scope.isAssumed(test)) return buildThen();
    if (this.scope.isAssumed(not(test))) return buildElse?.();
    const start = getNextId();
    const buildBranch = (condition: Node, build?: () => void): Block =>
      this.buildNested(() => {
        if (!isVersioned) this.scope.assume(condition);
        build?.();
      });
    const [thenBlock, elseBlock] = [buildBranch(test, buildThen), buildBranch(not(test), buildElse)];
    if (thenBlock.length + elseBlock.length > 0)
      this.emit({ op: "if", start, test, thenBlock, elseBlock, isVersioned });
  }

  /** The sum of `term` over each index from 0 to `count` - 1. */
  sum(count: Operand, term: (index: Node) => Node, kind: Kind = "real"): Node {
    const total = this.declareScalar("sum", createConstant(kind, 0));
    this.loop(count, (index) => this.increment(total, term(index)));
    return this.read(total);
  }
}
