// Values of the IR: an immutable, hash-consed graph, in which equal expressions are the same node.
//
// As in a sea of nodes (Click and Paleczny, "A simple graph-based intermediate representation", 1995), a node is pinned
// or floating. A pinned node is defined by a statement, such as a read or a loop. A floating node is pure: `Schedule`
// selects its block, and may compute it before the branch or check that guards it.
//
// A builder numbers pinned nodes in program order, so a value is loop-invariant if its `latestDefinitionId` is less
// than the loop's `start`.

export type Kind = "int" | "real" | "bool";

/** The functions of JavaScript's `Math` that are operators. */
export const MATH_OPERATORS = [
  ...(["exp", "log", "log1p", "expm1", "log2", "log10", "sqrt", "cbrt", "pow", "hypot"] as const),
  ...(["abs", "sign", "floor", "ceil", "trunc", "min", "max"] as const),
  ...([
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
  ] as const),
];
export type MathOperator = (typeof MATH_OPERATORS)[number];

export type Operator =
  | MathOperator
  | "add"
  | "sub"
  | "mul"
  | "div"
  | "mod"
  | "neg"
  /** An adjoint times a partial, and zero when the adjoint is, even if the partial is not finite. */
  | "mulStrongZero"
  | "lt"
  | "le"
  | "eq"
  | "and"
  | "or"
  | "not"
  | "select"
  | "toReal"
  | "toInt"
  /** Loads from a heap address whose content is immutable from here on. */
  | "load"
  /** A call of `callee`, one of the runtime's special functions. */
  | "special"
  /**
   * The second operand if the first is true. Otherwise `callee` of the remaining operands: the slow path to the same
   * value.
   */
  | "fastPath"
  /** Its operand, with no derivative. */
  | "detach"
  /** Its first operand, with the derivative given by the (argument, partial) pairs that follow. */
  | "withPartials";

export interface Node {
  readonly id: number;
  readonly op: Operator | "constant" | "pinned";
  readonly kind: Kind;
  readonly args: readonly Node[];
  /** The value of a constant. A bool is 0 or 1. */
  readonly value: number;
  readonly callee: string | undefined;
  /** The highest id among the pinned nodes that this node depends on, or 0. */
  readonly latestDefinitionId: number;
  /** Set only on a loop index, which runs from 0 to `tripCount` - 1. */
  readonly tripCount: Node | undefined;
  /** A known lower bound of a pinned int. */
  lowerBound: number;
  /** The preferred name in generated code. */
  name: string | undefined;
  /**
   * The intern table of the nodes whose latest operand is this node: a list, or lists by hash once that is long. It is
   * garbage-collected with the graph.
   */
  users: Node | Map<number, Node> | undefined;
  /** The next node in the same list of an intern table. */
  nextUser: Node | undefined;
  /** The latest `MarkedSet` to which it was added. */
  mark: number;
}

let lastId = 0;

/** Returns a lower bound on the id of every node that is created later. */
export const getNextId = (): number => lastId + 1;

function createNode(
  op: Node["op"],
  kind: Kind,
  args: readonly Node[],
  value: number,
  callee?: string,
  tripCount?: Node,
): Node {
  const id = ++lastId;
  let latestDefinitionId = op === "pinned" ? id : 0;
  for (const arg of args) if (arg.latestDefinitionId > latestDefinitionId) latestDefinitionId = arg.latestDefinitionId;
  return {
    id,
    op,
    kind,
    args,
    value,
    callee,
    latestDefinitionId,
    tripCount,
    lowerBound: -Infinity,
    name: undefined,
    users: undefined,
    nextUser: undefined,
    mark: 0,
  };
}

const constants: Record<Kind, Map<number | string, Node>> = { int: new Map(), real: new Map(), bool: new Map() };

export function createConstant(kind: Kind, value: number): Node {
  if (kind === "int") value |= 0;
  const key = Object.is(value, -0) ? "-0" : value;
  let node = constants[kind].get(key);
  if (!node) constants[kind].set(key, (node = createNode("constant", kind, [], value)));
  return node;
}

export const int = (value: number): Node => createConstant("int", value);
export const real = (value: number): Node => createConstant("real", value);
export const bool = (value: boolean): Node => createConstant("bool", Number(value));

export const isConstant = (node: Node, value?: number): boolean =>
  node.op === "constant" && (value === undefined || node.value === value);

const NO_OPERANDS: readonly Node[] = [];

export function createPinned(kind: Kind, name?: string): Node {
  const node = createNode("pinned", kind, NO_OPERANDS, NaN);
  node.name = name;
  return node;
}

export function createLoopIndex(tripCount: Node, name?: string): Node {
  const node = createNode("pinned", "int", NO_OPERANDS, NaN, undefined, tripCount);
  node.name = name;
  node.lowerBound = 0;
  return node;
}

/** An intern table with more nodes is indexed by hash. */
const MAX_USER_LIST_LENGTH = 8;

/** It fits V8's small integers. */
function hashOperands(args: readonly Node[]): number {
  let hash = 0;
  for (let k = 0; k < args.length; k++) hash = (Math.imul(hash, 1_000_003) + args[k].id) & 0x3fffffff;
  return hash;
}

function haveSameOperands(a: readonly Node[], b: readonly Node[]): boolean {
  if (a.length !== b.length) return false;
  for (let k = 0; k < a.length; k++) if (a[k] !== b[k]) return false;
  return true;
}

function addHashedUser(users: Map<number, Node>, node: Node): void {
  const hash = hashOperands(node.args);
  node.nextUser = users.get(hash);
  users.set(hash, node);
}

/**
 * Returns the unique node for this expression, without simplification. The constructors in operators.ts simplify first.
 */
export function intern(op: Operator, kind: Kind, args: readonly Node[], callee?: string): Node {
  let owner = args[0];
  for (let k = 1; k < args.length; k++) if (compareByAge(args[k], owner) > 0) owner = args[k];
  const { users } = owner;
  let length = 0;
  for (let user = users instanceof Map ? users.get(hashOperands(args)) : users; user; user = user.nextUser, length++)
    if (user.op === op && user.kind === kind && user.callee === callee && haveSameOperands(user.args, args))
      return user;

  const node = createNode(op, kind, args, NaN, callee);
  if (users instanceof Map) addHashedUser(users, node);
  else {
    node.nextUser = users;
    owner.users = node;
    if (length < MAX_USER_LIST_LENGTH) return node;
    const hashed = (owner.users = new Map<number, Node>());
    for (let user: Node | undefined = node, next; user; user = next) {
      next = user.nextUser;
      addHashedUser(hashed, user);
    }
  }
  return node;
}

/** Orders by definition, so that the loop-invariant part of a sum comes first. */
export const compareByAge = (a: Node, b: Node): number => a.latestDefinitionId - b.latestDefinitionId || a.id - b.id;

/** A caller that records each node in `visit` may leave `add` empty: no node is reached again before its visit. */
export interface NodeSet {
  has(node: Node): boolean;
  add(node: Node): unknown;
}

/** The keys of `map`, for a `visit` that sets each key. */
export class KeySet implements NodeSet {
  constructor(private readonly map: ReadonlyMap<Node, unknown>) {}

  has(node: Node): boolean {
    return this.map.has(node);
  }

  add(): void {}
}

let lastMark = 0;

/** A set that marks its nodes, which is several times faster than hashing. It is valid until the next one is created. */
export class MarkedSet implements NodeSet {
  private readonly mark = ++lastMark;

  has(node: Node): boolean {
    return node.mark === this.mark;
  }

  add(node: Node): void {
    node.mark = this.mark;
  }
}

/**
 * Visits once, in post-order, each node that `roots` depend on. It does not enter a node for which `shouldSkip` is
 * true.
 */
export function visitNodes(
  roots: Iterable<Node>,
  visit: (node: Node) => void,
  visited: NodeSet = new Set(),
  shouldSkip?: (node: Node) => boolean,
): void {
  for (const root of roots) visitNode(root, visit, visited, shouldSkip, 0);
}

/** A long unrolled sum is deeper than the call stack, so `visitNode` recurses no further. */
const MAX_RECURSION_DEPTH = 100;

function visitNode(
  root: Node,
  visit: (node: Node) => void,
  visited: NodeSet,
  shouldSkip: ((node: Node) => boolean) | undefined,
  depth: number,
): void {
  if (visited.has(root) || shouldSkip?.(root)) return;
  visited.add(root);
  if (depth < MAX_RECURSION_DEPTH) {
    const { args } = root;
    for (let k = 0; k < args.length; k++) visitNode(args[k], visit, visited, shouldSkip, depth + 1);
    return visit(root);
  }
  const [stack, nextOperand] = [[root], [0]];
  while (stack.length > 0) {
    const top = stack.length - 1;
    const operand = stack[top].args[nextOperand[top]++];
    if (!operand) {
      nextOperand.pop();
      visit(stack.pop()!);
    } else if (!visited.has(operand) && !shouldSkip?.(operand)) {
      visited.add(operand);
      stack.push(operand);
      nextOperand.push(0);
    }
  }
}
