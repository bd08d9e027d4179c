// Prints expressions. The syntax tree determines the layout, and the cursor supplies the tokens.
import type { Doc } from "prettier";
import { builders } from "prettier/doc";
import { getPrecedence } from "../parser/operators.js";
import type { Expression, Index } from "../parser/syntax-tree.js";
import type { TokenCursor } from "./token-cursor.js";

const { fill, group, indent } = builders;

type NodePrinter<Item> = (item: Item, cursor: TokenCursor) => Doc;

/** Prints `items` with commas and optional line breaks. In a density call, "|" replaces the first comma. */
function printSeparated<Item>(items: readonly Item[], print: NodePrinter<Item>, cursor: TokenCursor): Doc[] {
  return items.flatMap((item, i) => {
    const doc = [print(item, cursor), cursor.nextText === "|" ? cursor.printSpace() : ""];
    if (i < items.length - 1) return [[doc, cursor.printToken()], cursor.printLine()];
    return [cursor.nextText === "," || cursor.nextText === "|" ? [doc, cursor.printToken()] : doc];
  });
}

/**
 * Prints a bracketed list on one line if it fits. Otherwise each line has one item, or as many as fit if `shouldFill`.
 */
export function printBracketed<Item>(
  items: readonly Item[],
  print: NodePrinter<Item>,
  cursor: TokenCursor,
  shouldFill = false,
): Doc {
  const open = cursor.printToken();
  const start = items.length > 0 ? cursor.printSoftline() : "";
  const parts = printSeparated(items, print, cursor);
  const inner = indent([start, shouldFill ? fill(parts) : parts, cursor.printDanglingTrivia()]);
  return group([open, inner, cursor.printSoftline(), cursor.printToken()]);
}

export const printFlatList = <Item>(items: readonly Item[], print: NodePrinter<Item>, cursor: TokenCursor): Doc =>
  cursor.printFlat(() => printBracketed(items, print, cursor));

export const printExpressionList = (items: readonly Expression[], cursor: TokenCursor): Doc =>
  printBracketed(items, printExpression, cursor);

const isNumericLiteral = (node: Expression): boolean =>
  node.kind === "prefix" ? isNumericLiteral(node.operand) : node.kind === "int" || node.kind === "real";

/** Prints `1:N`, but `1 : N - 1`, because in R `1:N - 1` means `(1:N) - 1`. */
export function printRange(from: Expression | undefined, to: Expression | undefined, cursor: TokenCursor): Doc {
  const isSpaced = [from, to].some((end) => end?.kind === "infix" || end?.kind === "conditional");
  return [
    from ? [printExpression(from, cursor), isSpaced ? cursor.printSpace() : ""] : "",
    cursor.printToken(),
    to ? [isSpaced ? cursor.printSpace() : "", printExpression(to, cursor)] : "",
  ];
}

function printIndex(index: Index, cursor: TokenCursor): Doc {
  if (index.kind === "value") return printExpression(index.value, cursor);
  return index.hasColon ? printRange(index.from, index.to, cursor) : "";
}

/** Operators of one precedence break together, each at the start of its line. */
function printInfixChain(node: Expression & { kind: "infix" }, cursor: TokenCursor): Doc {
  const operands: Expression[] = [];
  let first: Expression = node;
  for (; first.kind === "infix" && getPrecedence(first.operator) === getPrecedence(node.operator); first = first.left)
    operands.push(first.right);
  const head = printExpression(first, cursor);
  const tail = operands.reverse().map((operand) => printOperatorAndOperand(operand, cursor));
  return group([head, indent(tail)]);
}

const printOperatorAndOperand = (operand: Expression, cursor: TokenCursor): Doc => [
  cursor.printLine(),
  cursor.printToken(),
  cursor.printSpace(),
  printExpression(operand, cursor),
];

/** The branches of `a ? x : b ? y : z` are aligned. */
function printConditional(node: Expression & { kind: "conditional" }, cursor: TokenCursor): Doc {
  const head = printExpression(node.test, cursor);
  const tail: Doc[] = [];
  for (let conditional = node; ; conditional = conditional.elseBranch) {
    tail.push(printOperatorAndOperand(conditional.thenBranch, cursor));
    tail.push(
      printOperatorAndOperand(
        conditional.elseBranch.kind === "conditional" ? conditional.elseBranch.test : conditional.elseBranch,
        cursor,
      ),
    );
    if (conditional.elseBranch.kind !== "conditional") return group([head, indent(tail)]);
  }
}

export function printExpression(node: Expression, cursor: TokenCursor): Doc {
  switch (node.kind) {
    case "int":
    case "real":
    case "imaginary":
    case "name":
      return cursor.printToken();
    case "target":
      return [cursor.printToken(), printExpressionList([], cursor)];
    case "call":
      return [cursor.printToken(), printExpressionList(node.args, cursor)];
    case "parentheses":
      return [cursor.printToken(), printExpression(node.operand, cursor), cursor.printToken()];
    case "transpose":
      return [printExpression(node.operand, cursor), cursor.printToken()];
    case "project":
      return [printExpression(node.base, cursor), cursor.printToken()];
    case "prefix":
      return [cursor.printToken(), printExpression(node.operand, cursor)];
    case "infix":
      if (node.operator !== "^") return printInfixChain(node, cursor);
      return [printExpression(node.left, cursor), cursor.printToken(), printExpression(node.right, cursor)];
    case "conditional":
      return printConditional(node, cursor);
    case "index":
      return [printExpression(node.base, cursor), printFlatList(node.indices, printIndex, cursor)];
    case "array":
    case "row":
    case "tuple":
      return printBracketed(node.elements, printExpression, cursor, node.elements.every(isNumericLiteral));
  }
}
