// The visitor over the typed tree. `CHILD_MAPPERS` is the only definition of each node's children: traversal, search
// and rewriting all derive from it, and a new node kind is a compile error until it has a case there.
// A callee is a leaf: no function here enters the body of a called function.
import type {
  Call,
  Callee,
  Constraint,
  Expression,
  Index,
  SizedType,
  Statement,
  Structure,
  Truncation,
  TypedProgram,
} from "./typed-tree.js";

/** The node type of each syntactic category. */
interface Nodes {
  statement: Statement;
  expression: Expression;
  callee: Callee;
  index: Index;
  sizedType: SizedType;
  constraint: Constraint;
}
type Category = keyof Nodes;

export type Tree = Statement | Expression | readonly Statement[];

/** A callback for each category of interest. */
export type Visitor<Result = void> = { readonly [C in Category]?: (node: Nodes[C]) => Result };

/** A callback returns the replacement for `node`, or undefined to keep it. */
export type Rewriter = { readonly [C in Category]?: (node: Nodes[C]) => Nodes[C] | undefined };

type MapNode = <C extends Category>(category: C, node: Nodes[C]) => Nodes[C];

const mapOptional = <C extends Category>(category: C, node: Nodes[C] | undefined, map: MapNode): Nodes[C] | undefined =>
  node && map(category, node);

const mapList = <C extends Category>(category: C, nodes: readonly Nodes[C][], map: MapNode): Nodes[C][] =>
  nodes.map((node) => map(category, node));

const mapCall = <C extends Call>(call: C, map: MapNode): C => ({
  ...call,
  callee: map("callee", call.callee),
  functionArgument: mapOptional("callee", call.functionArgument, map),
  args: mapList("expression", call.args, map),
});

const mapTruncation = ({ lower, upper, lcdf, lccdf }: Truncation, map: MapNode): Truncation => ({
  lower: mapOptional("expression", lower, map),
  upper: mapOptional("expression", upper, map),
  lcdf: mapOptional("callee", lcdf, map),
  lccdf: mapOptional("callee", lccdf, map),
});

function mapStatementChildren(node: Statement, map: MapNode): Statement {
  switch (node.kind) {
    case "declare":
      return {
        ...node,
        sizedType: map("sizedType", node.sizedType),
        value: mapOptional("expression", node.value, map),
      };
    case "assign":
      return { ...node, target: map("expression", node.target), value: map("expression", node.value) };
    case "increment":
      return { ...node, value: map("expression", node.value) };
    case "tilde":
      return {
        ...node,
        density: mapCall(node.density, map),
        truncation: node.truncation && mapTruncation(node.truncation, map),
      };
    case "call":
      return mapCall(node, map);
    case "if":
      return {
        ...node,
        test: map("expression", node.test),
        thenBranch: map("statement", node.thenBranch),
        elseBranch: mapOptional("statement", node.elseBranch, map),
      };
    case "while":
      return { ...node, test: map("expression", node.test), body: map("statement", node.body) };
    case "for":
      return {
        ...node,
        from: map("expression", node.from),
        to: map("expression", node.to),
        body: map("statement", node.body),
      };
    case "foreach":
      return { ...node, container: map("expression", node.container), body: map("statement", node.body) };
    case "break":
    case "continue":
      return node;
    case "return":
      return { ...node, value: mapOptional("expression", node.value, map) };
    case "print":
    case "reject":
    case "fatal_error":
      return {
        ...node,
        segments: node.segments.map((segment) => (typeof segment === "string" ? segment : map("expression", segment))),
      };
    case "block":
      return { ...node, body: mapList("statement", node.body, map) };
  }
}

function mapExpressionChildren(node: Expression, map: MapNode): Expression {
  switch (node.kind) {
    case "number":
    case "imaginary":
    case "variable":
    case "target":
      return node;
    case "promote":
      return { ...node, value: map("expression", node.value) };
    case "call":
      return mapCall(node, map);
    case "and":
    case "or":
      return { ...node, left: map("expression", node.left), right: map("expression", node.right) };
    case "conditional":
      return {
        ...node,
        test: map("expression", node.test),
        thenBranch: map("expression", node.thenBranch),
        elseBranch: map("expression", node.elseBranch),
      };
    case "index":
      return { ...node, base: map("expression", node.base), indices: mapList("index", node.indices, map) };
    case "project":
      return { ...node, base: map("expression", node.base) };
    case "array":
    case "row":
    case "tuple":
      return { ...node, elements: mapList("expression", node.elements, map) };
  }
}

function mapIndexChildren(node: Index, map: MapNode): Index {
  switch (node.kind) {
    case "single":
      return { ...node, index: map("expression", node.index) };
    case "multiple":
      return { ...node, indices: map("expression", node.indices) };
    case "range":
      return { ...node, from: mapOptional("expression", node.from, map), to: mapOptional("expression", node.to, map) };
  }
}

function mapSizedTypeChildren(node: SizedType, map: MapNode): SizedType {
  if (node.kind === "array")
    return { ...node, size: map("expression", node.size), element: map("sizedType", node.element) };
  if (node.kind === "tuple") return { ...node, elements: mapList("sizedType", node.elements, map) };
  return { ...node, sizes: mapList("expression", node.sizes, map), constraint: map("constraint", node.constraint) };
}

function mapConstraintChildren(node: Constraint, map: MapNode): Constraint {
  if (node.kind === "bounds")
    return {
      ...node,
      lower: mapOptional("expression", node.lower, map),
      upper: mapOptional("expression", node.upper, map),
    };
  if (node.kind === "affine")
    return {
      ...node,
      offset: mapOptional("expression", node.offset, map),
      multiplier: mapOptional("expression", node.multiplier, map),
    };
  return node satisfies { kind: "none" | Structure };
}

/** Each entry returns a shallow copy of `node`, with `map` applied to its children in source order. */
const CHILD_MAPPERS: { readonly [C in Category]: (node: Nodes[C], map: MapNode) => Nodes[C] } = {
  statement: mapStatementChildren,
  expression: mapExpressionChildren,
  callee: (node) => node,
  index: mapIndexChildren,
  sizedType: mapSizedTypeChildren,
  constraint: mapConstraintChildren,
};

/** Both statements and expressions have the kind "call", but only expressions have a `type`. */
function mapRoot(tree: Tree, map: MapNode): Tree {
  if (!("kind" in tree)) return mapList("statement", tree, map);
  return "type" in tree ? map("expression", tree) : map("statement", tree);
}

/** Calls `visitor` on each node of `tree`, in post-order. */
export function visitTree(tree: Tree, visitor: Visitor): void {
  mapRoot(tree, function visit(category, node) {
    CHILD_MAPPERS[category](node, visit);
    visitor[category]?.(node);
    return node;
  });
}

/** Whether a node of `tree` satisfies the predicate for its category. The search stops at the first match. */
export function containsNode(tree: Tree, predicates: Visitor<boolean>): boolean {
  let isFound = false;
  mapRoot(tree, function search(category, node) {
    isFound ||= predicates[category]?.(node) ?? false;
    if (!isFound) CHILD_MAPPERS[category](node, search);
    return node;
  });
  return isFound;
}

/** The number of nodes of all categories in `tree`. */
export function countNodes(tree: Tree): number {
  let nodeCount = 0;
  mapRoot(tree, function count(category, node) {
    nodeCount++;
    return CHILD_MAPPERS[category](node, count);
  });
  return nodeCount;
}

/**
 * Returns a rewritten copy of `tree`. The rewrite is bottom-up: a callback receives a node whose children are already
 * rewritten, and its result is not visited again. Symbols, types, spans and function definitions are shared.
 */
export function rewriteTree(tree: Expression, rewriter: Rewriter): Expression;
export function rewriteTree(tree: Statement, rewriter: Rewriter): Statement;
export function rewriteTree(tree: readonly Statement[], rewriter: Rewriter): readonly Statement[];
export function rewriteTree(tree: Tree, rewriter: Rewriter): Tree {
  return mapRoot(tree, function rewrite(category, node) {
    const copy = CHILD_MAPPERS[category](node, rewrite);
    return rewriter[category]?.(copy) ?? copy;
  });
}

/** The direct subexpressions of `expression`, including its indices, in source order. */
export function getSubexpressions(expression: Expression): Expression[] {
  const subexpressions: Expression[] = [];
  mapExpressionChildren(expression, function collect(category, node) {
    if (category === "expression") subexpressions.push(node as Expression);
    else CHILD_MAPPERS[category](node, collect);
    return node;
  });
  return subexpressions;
}

/** Calls `visitor` on each node of the program's functions and then of its blocks, in post-order. */
export function visitProgram({ functions, blocks }: TypedProgram, visitor: Visitor): void {
  for (const { body = [] } of functions) visitTree(body, visitor);
  for (const body of Object.values(blocks)) visitTree(body, visitor);
}
