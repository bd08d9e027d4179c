// The optional rewrites of `stanc --canonicalize`. Each maps a file's text to a text that is then formatted.
import type { IToken } from "chevrotain";
import type { Sources } from "../parser/diagnostic.js";
import { parseFile } from "../parser/index.js";
import { getIncludeCandidates, getIncludeName, type SourceOptions } from "../parser/lexer.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { throwSemanticChange } from "./modernize.js";
import { isInclude, readSourceFile } from "./source-file.js";
import { TokenRewriter } from "./token-rewriter.js";
import { walkSyntax, type SyntaxNode } from "./walk-syntax.js";

function replaceTrivia(text: string, path: string, getReplacement: (token: IToken) => string): string {
  let [result, offset] = ["", 0];
  for (const token of readSourceFile(text, path).trivia.flat()) {
    result += text.slice(offset, token.startOffset) + getReplacement(token);
    offset = token.endOffset! + 1;
  }
  return result + text.slice(offset);
}

/** `sources` are those of the checked program. */
export const inlineIncludes = (text: string, path: string, sources: Sources, options: SourceOptions): string =>
  replaceTrivia(text, path, (token) => {
    if (!isInclude(token)) return token.image;
    const includedPath = getIncludeCandidates(getIncludeName(token.image), path, options).find((name) =>
      sources.has(name),
    )!;
    const included = inlineIncludes(sources.get(includedPath)!, includedPath, sources, options).trimEnd();
    // The code after the directive must not become part of a final comment.
    return /^[ \t]*[\r\n]/.test(text.slice(token.endOffset! + 1)) ? included : `${included}\n`;
  });

/** A line that has only comments is removed. Stan text contains no NUL outside comments and strings. */
export const stripComments = (text: string, path: string): string =>
  replaceTrivia(text, path, (token) => (isInclude(token) ? token.image : "\0"))
    .replace(/^[ \t]*\0[ \t\0]*\r?\n/gm, "")
    .replaceAll("\0", " ");

const PRIMARY_KINDS = new Set([
  "int",
  "real",
  "imaginary",
  "name",
  "target",
  "call",
  "parentheses",
  "index",
  "array",
  "row",
  "tuple",
]);
const DELIMITING_KINDS = new Set([
  "call",
  "parentheses",
  "array",
  "row",
  "tuple",
  "value",
  "assign",
  "increment",
  "tilde",
  "if",
  "while",
  "return",
  "print",
  "reject",
  "fatal_error",
]);

/** Parentheses that group operators within another operator are kept even if precedence makes them redundant. */
function isRedundant({ operand }: { operand: Syntax.Expression }, parent: SyntaxNode): boolean {
  if (parent.kind === "project") return false;
  return PRIMARY_KINDS.has(operand.kind) || DELIMITING_KINDS.has(parent.kind!) || "trailingSizes" in parent;
}

/** Equal for two files that differ only in parentheses and in braces around single statements. */
const serializeStructure = (contents: Syntax.FileContents): string =>
  JSON.stringify(contents, function unwrapNode(key, node): unknown {
    if (node?.kind === "parentheses") return unwrapNode(key, node.operand);
    if (node?.kind === "block" && !node.profile && node.body.length === 1) return unwrapNode(key, node.body[0]);
    return key === "span" ? undefined : node;
  });

function rewriteNodes(
  text: string,
  path: string,
  rewriteNode: (node: SyntaxNode, parent: SyntaxNode, rewriter: TokenRewriter) => void,
): string {
  const file = readSourceFile(text, path);
  const contents = parseFile(file.tokens);
  const rewriter = new TokenRewriter(file);
  walkSyntax<SyntaxNode>(contents, (node, parent) => rewriteNode(node, parent, rewriter));
  const rewritten = rewriter.toString();
  if (serializeStructure(parseFile(readSourceFile(rewritten, path).tokens)) !== serializeStructure(contents))
    throwSemanticChange(path);
  return rewritten;
}

export const removeParentheses = (text: string, path: string): string =>
  rewriteNodes(text, path, (node, parent, rewriter) => {
    if (node.kind === "parentheses" && isRedundant(node, parent))
      rewriter.tokenTexts[rewriter.getFirstIndex(node)] = rewriter.tokenTexts[rewriter.getLastIndex(node)] = " ";
  });

/** `else if` stays as it is. */
export const addBraces = (text: string, path: string): string =>
  rewriteNodes(text, path, (node, _parent, rewriter) => {
    const bodies =
      node.kind === "if"
        ? [node.thenBranch, node.elseBranch?.kind === "if" ? undefined : node.elseBranch]
        : [node.kind === "for" || node.kind === "while" ? node.body : undefined];
    for (const body of bodies) if (body && body.kind !== "block") rewriter.wrapNode(body, "{", "}");
  });
