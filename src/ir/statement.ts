// Statements of the IR: the operations that are ordered. Control flow is structured: `for`, `while` and `if`.
//
// A write or call follows its guarding checks, in the same block or an enclosing one. A read is safe at any address,
// and only the use of its result needs the checks, so passes may move a read ahead of them.
import type { Kind, Node } from "./node.js";

/**
 * A mutable scalar, or a set of heap elements that no other variable aliases. The adjoint of a real on the heap has the
 * same address, in the adjoint space. A variable that its procedure does not declare outlives the procedure.
 */
export interface Variable {
  readonly name: string;
  readonly kind: Kind;
  readonly space: "scalar" | "heap" | "adjoint";
  /** The target, an adjoint or a partial sum of one: Stan does not specify the order of its terms. */
  readonly isAccumulator?: boolean;
}

/** The error that a failed check throws. Its message is the concatenation of `segments`. */
export interface Failure {
  readonly kind: "rejection" | "error";
  readonly segments: readonly (string | Node)[];
  readonly sourceLocation: string;
}

/** A heap region that a call reads or writes. A written region is newly allocated, and is not written again. */
export interface Region {
  readonly form: "region";
  readonly variable: Variable;
  readonly pointer: Node;
  readonly length: Node;
  readonly isWritten: boolean;
  /** True if the callee accesses the region without being passed its address. */
  readonly isImplicit?: boolean;
}

/**
 * A procedure that a primitive calls back. It is passed as two callback indices: its own, and that of `reverse` or -1.
 */
export interface Callback {
  readonly form: "callback";
  readonly procedure: Procedure;
  readonly reverse?: Procedure;
}

export type Literal = string | boolean | Node | readonly Literal[];
export type Argument = Node | Region | Callback | { readonly form: "literal"; readonly literal: Literal };

export type Callee =
  /** A function of the runtime library, which is passed the heap or the random number generator first. */
  | { readonly form: "primitive" | "random"; readonly name: string; readonly adjointName?: string }
  /** A method of the model being bound. */
  | { readonly form: "host"; readonly name: string }
  | { readonly form: "procedure"; readonly procedure: Procedure }
  | Marker;

/**
 * Reads the clock at an edge of a `profile` block. No pass moves work across a marker, or out of a loop that contains
 * one. An entry and its exit are in the same block of statements, and have the same argument.
 */
export interface Marker {
  readonly form: "marker";
  readonly name: string;
  readonly edge?: "entry" | "exit";
  /** The marker at the same point of the reverse sweep. */
  readonly adjoint?: Marker;
}

/** A scalar is initialized to zero. The declaration of a heap variable only marks its lifetime. */
export type Declare = { readonly op: "declare"; readonly variable: Variable };
export type Allocate = {
  readonly op: "allocate";
  readonly result: Node;
  readonly variable: Variable;
  readonly length: Node;
};
export type Read = { readonly op: "read"; readonly result: Node; readonly variable: Variable; readonly address?: Node };
export type Write = {
  readonly op: "write";
  readonly variable: Variable;
  readonly address?: Node;
  readonly value: Node;
  readonly isIncrement: boolean;
};
export type Check = { readonly op: "check"; readonly condition: Node; readonly failure: Failure };
export type Call = {
  readonly op: "call";
  readonly callee: Callee;
  readonly args: readonly Argument[];
  readonly result?: Node;
  /** Further results, from a procedure that has `activeParameters`: one for each of those. */
  readonly partials?: readonly Node[];
  /** The Stan function and source location that an error from the callee reports. */
  readonly callSite?: readonly [name: string, sourceLocation: string];
};

/**
 * `start` is the lowest id of any node pinned inside the loop. A node with a lower `latestDefinitionId` is invariant.
 */
export type For = {
  readonly op: "for";
  readonly start: number;
  readonly index: Node;
  readonly count: Node;
  readonly body: Block;
};
/** Repeats while the bool scalar `running` is true. */
export type While = { readonly op: "while"; readonly start: number; readonly running: Variable; readonly body: Block };
export type If = {
  readonly op: "if";
  readonly start: number;
  readonly test: Node;
  readonly thenBlock: Block;
  readonly elseBlock: Block;
  /**
   * Loop versioning: `thenBlock` is a faster version of `elseBlock` with the same checks, so its data-only work can be
   * precomputed regardless of `test`.
   */
  readonly isVersioned?: boolean;
  /** `test` is false for ordinary inputs and `elseBlock` is empty, so `guard-rare-branches` may replace the branch. */
  readonly isRare?: boolean;
};
export type Compound = For | While | If;

/** Only in the readable form. It does nothing, but no write moves across it. */
export type Note = {
  readonly op: "note";
  /** A comment. An optional one is printed only if code follows it. */
  readonly text?: string;
  readonly isOptional?: boolean;
  /** If the variable is optimised away, its value is still computed here, below the statement that assigns it. */
  readonly assignment?: { readonly variable?: Variable; readonly value: Node };
};

export type Statement =
  | Note
  | Declare
  | Allocate
  | Read
  | Write
  | Check
  | Call
  | Compound
  /** Computes a value here, for a nested procedure to use. */
  | { readonly op: "define"; readonly result: Node; readonly value: Node }
  /**
   * Appends to the pending message, or prints it if there are no `segments`. Unless `isPrint`, it is the start of the
   * message of a failed check.
   */
  | { readonly op: "appendMessage"; readonly segments: readonly (string | Node)[]; readonly isPrint: boolean };

export type Block = readonly Statement[];

export interface Procedure {
  readonly name: string;
  readonly parameters: readonly Node[];
  /** The heap variables with respect to which it is differentiated. */
  readonly inputs: readonly Variable[];
  /** A scalar that starts at zero, and is returned. */
  readonly result?: Variable;
  /**
   * The parameters whose partials it returns after its result. Reverse mode accumulates them in `parameterAdjoints`.
   */
  readonly activeParameters?: readonly Node[];
  parameterAdjoints?: readonly Variable[];
  /** Whether it is one of the user's functions or one of the library's formulas, and a comment for the readable form. */
  readonly origin?: "user" | "library";
  readonly description?: string;
  /** A library procedure that neither prints nor draws random numbers, and frees what it allocates. */
  readonly isRoutine?: boolean;
  /** A routine whose regions are a matrix stored by column, a vector, and their product. */
  readonly isMatrixTimesVector?: boolean;
  /** A product of matrices, whose first size argument is the row count of its first and last regions and nothing else. */
  readonly isProductByRows?: boolean;
  /** Its only loop is over points, each of which must be rounded as it is in a procedure without that loop. */
  readonly isBatch?: boolean;
  /** A routine's custom pullback. It takes the same arguments, and then a mask with a bit for each active region. */
  readonly adjoint?: Procedure;
  /** Its caller needs Jacobians even for a value, as Newton's method does. The optimiser then sets `splitCallback`. */
  readonly needsSplit?: boolean;
  splitCallback?: Callback;
  /** The shard that the heap's header selects. Set for a gradient whose division into shards cannot be observed. */
  readonly shard?: { readonly index: Node; readonly count: Node };
  /** True for a gradient that computes only the shard that the heap's header selects. */
  readonly isSharded?: boolean;
  /** Set after the procedure exists, since it may call itself. */
  body: Block;
}

/** A procedure that the model calls, and its setup: the data-only work, which runs once before the first call. */
export interface Entry {
  readonly setup: Block;
  readonly procedure: Procedure;
  /** For the gradient, its estimated operation count. The setup defines it. */
  readonly cost?: Node;
}

/** Lowering and the back ends assign this type to and from that of `abi/entries.ts`, so the two cannot differ. */
export type EntryName =
  | "gradient"
  | "logDensity"
  | "constrain"
  | "generate"
  | "unconstrain"
  | "siteValues"
  | "siteGradient"
  | "priorGradient";

/** These run too rarely to be worth optimising, or compiling to WebAssembly. */
export const RARE_ENTRIES: ReadonlySet<EntryName> = new Set(["unconstrain", "priorGradient"]);

/** Entries see the values that `bind` pins at its top level. */
export interface Module {
  readonly bind: Block;
  readonly entries: ReadonlyMap<EntryName, Entry>;
  /** Whether it is the readable form, in which no value is computed outside the loop that uses it. */
  readonly isReadable?: boolean;
}

export const canReorderTerms = ({ kind, isAccumulator }: Variable): boolean => kind !== "real" || !!isAccumulator;
export const isNode = (x: Argument | Literal): x is Node => typeof x === "object" && "op" in x;
export const isCompound = (s: Statement): s is Compound => s.op === "for" || s.op === "while" || s.op === "if";
export const isMarker = (s: Statement): s is Call & { readonly callee: Marker } =>
  s.op === "call" && s.callee.form === "marker";
export const isRegion = (arg: Argument): arg is Region => !isNode(arg) && arg.form === "region";
export const isCallback = (arg: Argument): arg is Callback => !isNode(arg) && arg.form === "callback";
export const getRegions = (call: Call): Region[] => call.args.filter(isRegion);

export function getBlocks(statement: Statement): Block[] {
  if (statement.op === "if") return [statement.thenBlock, statement.elseBlock];
  return statement.op === "for" || statement.op === "while" ? [statement.body] : [];
}

/** The statement with each of its blocks transformed. */
export function mapBlocks(statement: Statement, transform: (block: Block) => Block): Statement {
  if (statement.op === "if")
    return { ...statement, thenBlock: transform(statement.thenBlock), elseBlock: transform(statement.elseBlock) };
  return isCompound(statement) ? { ...statement, body: transform(statement.body) } : statement;
}

/** Visits every statement at any depth, outer before inner. */
export function walkStatements(block: Block, visit: (statement: Statement) => void): void {
  for (const statement of block) {
    visit(statement);
    if (statement.op === "if") {
      walkStatements(statement.thenBlock, visit);
      walkStatements(statement.elseBlock, visit);
    } else if (isCompound(statement)) walkStatements(statement.body, visit);
  }
}

/** The pinned node that the statement itself defines. */
export const getResult = (statement: Statement): Node | undefined =>
  statement.op === "for" ? statement.index : "result" in statement ? statement.result : undefined;

/** The result of `getResult`, followed by a call's partials. */
export function listResults(s: Statement): Node[] {
  const result = getResult(s);
  if (!result) return [];
  return s.op === "call" && s.partials ? [result, ...s.partials] : [result];
}

/** The `sourceLocation` of a failure in a procedure that takes the location as its last argument. */
export const CALLER_LOCATION = "caller";

export function takesLocation({ body }: Procedure): boolean {
  let hasCheck = false;
  walkStatements(body, (s) => (hasCheck ||= s.op === "check" && s.failure.sourceLocation === CALLER_LOCATION));
  return hasCheck;
}

const mapSegments = (segments: Failure["segments"], map: (node: Node) => Node): Failure["segments"] =>
  segments.map((segment) => (typeof segment === "string" ? segment : map(segment)));

function mapLiteral(literal: Literal, map: (node: Node) => Node): Literal {
  if (typeof literal !== "object") return literal;
  return isNode(literal) ? map(literal) : literal.map((item) => mapLiteral(item, map));
}

export function mapArgument(arg: Argument, map: (node: Node) => Node): Argument {
  if (isNode(arg)) return map(arg);
  if (arg.form === "region") return { ...arg, pointer: map(arg.pointer), length: map(arg.length) };
  return arg.form === "literal" ? { ...arg, literal: mapLiteral(arg.literal, map) } : arg;
}

/** The statement with its own operands replaced, but not those inside its blocks. */
export function mapOperands<S extends Statement>(statement: S, map: (node: Node) => Node): S;
export function mapOperands(s: Statement, map: (node: Node) => Node): Statement {
  switch (s.op) {
    case "declare":
    case "while":
      return s;
    case "note":
      return s.assignment ? { ...s, assignment: { ...s.assignment, value: map(s.assignment.value) } } : s;
    case "allocate":
      return { ...s, length: map(s.length) };
    case "read":
      return s.address ? { ...s, address: map(s.address) } : s;
    case "write":
      return { ...s, address: s.address && map(s.address), value: map(s.value) };
    case "define":
      return { ...s, value: map(s.value) };
    case "check":
      return {
        ...s,
        condition: map(s.condition),
        failure: { ...s.failure, segments: mapSegments(s.failure.segments, map) },
      };
    case "appendMessage":
      return { ...s, segments: mapSegments(s.segments, map) };
    case "call":
      return { ...s, args: s.args.map((arg) => mapArgument(arg, map)) };
    case "for":
      return { ...s, count: map(s.count) };
    case "if":
      return { ...s, test: map(s.test) };
  }
}

/** The nodes that the statement itself uses. */
export function getOperands(s: Statement): Node[] {
  // The commonest statements skip the copy that mapOperands makes.
  if (s.op === "read") return s.address ? [s.address] : [];
  if (s.op === "write") return s.address ? [s.address, s.value] : [s.value];
  if (s.op === "declare") return [];
  if (s.op === "for") return [s.count];
  if (s.op === "if") return [s.test];
  if (s.op === "check") return [s.condition, ...s.failure.segments.filter((segment) => typeof segment !== "string")];
  const operands: Node[] = [];
  mapOperands(s, (node) => (operands.push(node), node));
  return operands;
}

/** The nodes used by the statements of a block, at any depth. */
export function collectOperands(block: Block): Node[] {
  const operands: Node[] = [];
  walkStatements(block, (statement) => getOperands(statement).forEach((node) => operands.push(node)));
  return operands;
}

/** Returns the callback to pass: its augmented primal and pullback if it is always differentiated. */
export const resolveCallback = (callback: Callback): Callback => callback.procedure.splitCallback ?? callback;

/** The procedures that the call may run. */
export function getCalledProcedures(call: Call): Procedure[] {
  const callbacks = call.args.filter(isCallback).map(resolveCallback);
  const called = callbacks.flatMap(({ procedure, reverse }) => (reverse ? [procedure, reverse] : [procedure]));
  return call.callee.form === "procedure" ? [call.callee.procedure, ...called] : called;
}

/** Whether the call only computes its outputs from its inputs, or fails. */
export const isPureCall = (call: Call): boolean =>
  call.callee.form === "procedure"
    ? call.callee.procedure.isRoutine === true || call.callee.procedure.origin === "library"
    : call.callee.form === "primitive" && !call.args.some(isCallback);

/** Every procedure that the blocks may reach. */
export function findReachableProcedures(blocks: readonly Block[]): Procedure[] {
  const reachable = new Set<Procedure>();
  const visitCalls = (block: Block): void =>
    walkStatements(
      block,
      (s) => s.op === "call" && getCalledProcedures(s).forEach((procedure) => reachable.add(procedure)),
    );
  blocks.forEach(visitCalls);
  for (const procedure of reachable) visitCalls(procedure.body);
  return [...reachable];
}

export const createScalarVariable = (name: string, kind: Kind): Variable => ({ name, kind, space: "scalar" });
export const createAccumulator = (name: string, space: Variable["space"] = "scalar"): Variable => ({
  name,
  kind: "real",
  space,
  isAccumulator: true,
});
export const createHeapVariable = (name: string, kind: Kind): Variable => ({ name, kind, space: "heap" });
/** The variable of a call's input region whose elements are immutable, such as data. */
export const IMMUTABLE_DATA = createHeapVariable("data", "real");
export const declare = (variable: Variable): Declare => ({ op: "declare", variable });

export function assign(variable: Variable, value: Node, address?: Node): Write {
  return { op: "write", variable, address, value, isIncrement: false };
}

export function increment(variable: Variable, value: Node, address?: Node): Write {
  return { op: "write", variable, address, value, isIncrement: true };
}
