// Prints types, statements and blocks. No token is added or removed, and the input has no deprecated syntax.
import type { Doc } from "prettier";
import { builders } from "prettier/doc";
import type * as Syntax from "../parser/syntax-tree.js";
import {
  printBracketed,
  printExpression,
  printExpressionList,
  printFlatList,
  printRange,
} from "./print-expressions.js";
import type { SourceFile } from "./source-file.js";
import { TokenCursor } from "./token-cursor.js";

const { group, hardline, indent, indentIfBreak } = builders;

const printBound = ({ value }: Syntax.Bound, cursor: TokenCursor): Doc =>
  cursor.printFlat(() => [cursor.printToken(), cursor.printToken(), printExpression(value, cursor)]);

const printSizes = (sizes: readonly Syntax.Expression[], cursor: TokenCursor): Doc =>
  sizes.length > 0 ? printFlatList(sizes, printExpression, cursor) : "";

function printType(type: Syntax.SizedType | Syntax.UnsizedType, cursor: TokenCursor): Doc {
  const keyword = cursor.printToken();
  if (type.kind === "tuple") return [keyword, printBracketed(type.elements, printType, cursor)];
  if (type.kind === "array") {
    const dimensions =
      "rank" in type
        ? Array.from({ length: type.rank + 1 }, () => cursor.printToken())
        : printSizes(type.sizes, cursor);
    return [keyword, dimensions, cursor.printSpace(), printType(type.element, cursor)];
  }
  if (!("bounds" in type)) return keyword;
  const bounds = type.bounds.length > 0 ? printFlatList(type.bounds, printBound, cursor) : "";
  return [keyword, bounds, printSizes(type.sizes, cursor)];
}

/** Prints an operator such as "=" and its operand, which moves to the next line only if its start does not fit. */
function printRightHandSide(print: () => Doc, cursor: TokenCursor): Doc {
  const id = Symbol("value");
  const operator = [cursor.printSpace(), cursor.printToken()];
  return [operator, group(indent(cursor.printLine()), { id }), indentIfBreak(print(), { groupId: id })];
}

const printAssignedValue = (value: Syntax.Expression, cursor: TokenCursor): Doc =>
  printRightHandSide(() => printExpression(value, cursor), cursor);

function printDeclaration({ type, declarators }: Syntax.Declaration, cursor: TokenCursor): Doc {
  const head = [printType(type, cursor), cursor.printSpace()];
  const names = declarators.map(({ value }, i) => [
    i > 0 ? cursor.printLine() : "",
    [cursor.printToken(), value ? printAssignedValue(value, cursor) : "", cursor.printToken()],
  ]);
  return [head, names.length > 1 ? group(indent(names)) : names];
}

function printTilde({ variate, args, truncation }: Syntax.Tilde, cursor: TokenCursor): Doc {
  const printTruncationBound = (end: Syntax.Expression | undefined): Doc => (end ? printExpression(end, cursor) : "");
  return [
    printExpression(variate, cursor),
    printRightHandSide(() => [cursor.printToken(), printExpressionList(args, cursor)], cursor),
    truncation
      ? [
          cursor.printSpace(),
          cursor.printToken(),
          printFlatList([truncation.lower, truncation.upper], printTruncationBound, cursor),
        ]
      : "",
    cursor.printToken(),
  ];
}

/** Prints one item per line. Consecutive blank lines between items collapse to one. */
function printOnePerLine<Item>(
  items: readonly Item[],
  print: (item: Item, cursor: TokenCursor) => Doc,
  cursor: TokenCursor,
): Doc {
  return items.map((item, i) => [
    i > 0 ? cursor.printNewline(true) : cursor.printLeadingTrivia(),
    cursor.printUnlessIgnored(() => print(item, cursor)),
  ]);
}

function printBraced<Item>(
  items: readonly Item[],
  print: (item: Item, cursor: TokenCursor) => Doc,
  cursor: TokenCursor,
): Doc {
  const open = cursor.printToken();
  const body = items.length > 0 ? [hardline, printOnePerLine(items, print, cursor)] : "";
  return [
    open,
    indent([body, cursor.printDanglingTrivia(items.length > 0)]),
    cursor.printNewline(),
    cursor.printToken(),
  ];
}

const isBracedBlock = (node: Syntax.Statement): boolean => node.kind === "block" && !node.profile;

/**
 * Prints the body of a loop or branch. A simple statement without braces stays on the header's line if it is there in
 * the source.
 */
function printBody(body: Syntax.Statement, cursor: TokenCursor): Doc {
  if (isBracedBlock(body)) return [cursor.printSpaceOrNewline(), printStatement(body, cursor)];
  const isOnHeaderLine = !cursor.startsLine && !["if", "for", "while", "block"].includes(body.kind);
  return group(indent([isOnHeaderLine ? cursor.printLine() : cursor.printNewline(), printStatement(body, cursor)]));
}

const printCondition = (test: Syntax.Expression, cursor: TokenCursor): Doc => [
  cursor.printToken(),
  cursor.printSpace(),
  printExpressionList([test], cursor),
];

function printIf(node: Syntax.Statement & { kind: "if" }, cursor: TokenCursor): Doc {
  const parts: Doc[] = [];
  for (let branch = node; ; branch = branch.elseBranch) {
    parts.push(printCondition(branch.test, cursor), printBody(branch.thenBranch, cursor));
    if (!branch.elseBranch) return parts;
    parts.push(
      isBracedBlock(branch.thenBranch) ? cursor.printSpaceOrNewline() : cursor.printNewline(),
      cursor.printToken(),
    );
    if (branch.elseBranch.kind !== "if") return [parts, printBody(branch.elseBranch, cursor)];
    parts.push(cursor.printSpaceOrNewline());
  }
}

function printFor({ from, to, body }: Syntax.Statement & { kind: "for" }, cursor: TokenCursor): Doc {
  return [
    [cursor.printToken(), cursor.printSpace(), cursor.printToken(), cursor.printToken(), cursor.printSpacedToken()],
    to ? cursor.printFlat(() => printRange(from, to, cursor)) : printExpression(from, cursor),
    [cursor.printToken(), printBody(body, cursor)],
  ];
}

const printMessageSegment = (segment: Syntax.StringLiteral | Syntax.Expression, cursor: TokenCursor): Doc =>
  segment.kind === "string" ? cursor.printToken() : printExpression(segment, cursor);

function printStatement(node: Syntax.Statement, cursor: TokenCursor): Doc {
  switch (node.kind) {
    case "declare":
      return printDeclaration(node, cursor);
    case "assign":
      return [printExpression(node.target, cursor), printAssignedValue(node.value, cursor), cursor.printToken()];
    case "increment":
      return [cursor.printToken(), printAssignedValue(node.value, cursor), cursor.printToken()];
    case "tilde":
      return printTilde(node, cursor);
    case "call":
      return [printExpression(node, cursor), cursor.printToken()];
    case "if":
      return printIf(node, cursor);
    case "while":
      return [printCondition(node.test, cursor), printBody(node.body, cursor)];
    case "for":
      return printFor(node, cursor);
    case "break":
    case "continue":
      return [cursor.printToken(), cursor.printToken()];
    case "empty":
      return cursor.printToken();
    case "return":
      return [
        cursor.printToken(),
        node.value ? [cursor.printSpace(), printExpression(node.value, cursor)] : "",
        cursor.printToken(),
      ];
    case "print":
    case "reject":
    case "fatal_error":
      return [
        cursor.printToken(),
        printBracketed(node.segments, printMessageSegment, cursor, true),
        cursor.printToken(),
      ];
    case "block":
      return [
        node.profile ? [cursor.printToken(), printFlatList([node.profile], printMessageSegment, cursor)] : "",
        node.profile ? cursor.printSpaceOrNewline() : "",
        printBraced(node.body, printStatement, cursor),
      ];
  }
}

function printParameter({ dataOnly, type }: Syntax.Parameter, cursor: TokenCursor): Doc {
  return [
    dataOnly ? [cursor.printToken(), cursor.printSpace()] : "",
    printType(type, cursor),
    cursor.printSpace(),
    cursor.printToken(),
  ];
}

function printDefinition({ returnType, parameters, body }: Syntax.FunctionDefinition, cursor: TokenCursor): Doc {
  return [
    [returnType ? printType(returnType, cursor) : cursor.printToken(), cursor.printSpace(), cursor.printToken()],
    printBracketed(parameters, printParameter, cursor),
    body ? [cursor.printSpaceOrNewline(), printBraced(body, printStatement, cursor)] : cursor.printToken(),
  ];
}

function printBlock(block: Syntax.FunctionsBlock | Syntax.Block, cursor: TokenCursor): Doc {
  const title = [
    cursor.printToken(),
    cursor.nextText === "{" ? "" : [cursor.printSpace(), cursor.printToken()],
    cursor.printSpaceOrNewline(),
  ];
  if ("definitions" in block) return [title, printBraced(block.definitions, printDefinition, cursor)];
  return [title, printBraced(block.body, printStatement, cursor)];
}

function printContents(contents: Syntax.FileContents, cursor: TokenCursor): Doc {
  if (contents.kind === "definitions") return printOnePerLine(contents.definitions, printDefinition, cursor);
  if (contents.kind === "statements") return printOnePerLine(contents.statements, printStatement, cursor);
  return printOnePerLine([...(contents.functions ? [contents.functions] : []), ...contents.blocks], printBlock, cursor);
}

export function printFile(file: SourceFile, contents: Syntax.FileContents): Doc {
  const cursor = new TokenCursor(file);
  return file.tokens.length > 0
    ? [printContents(contents, cursor), cursor.printNewline(true)]
    : cursor.printLeadingTrivia();
}
