// Rewrites the deprecated syntax that needs no type information: array declarations, `<-`, and missing or redundant
// semicolons.
import type * as Syntax from "../parser/syntax-tree.js";
import type { TokenRewriter } from "./token-rewriter.js";
import type { SyntaxNode } from "./walk-syntax.js";

const isControlStatement = ({ kind }: SyntaxNode): boolean => kind === "if" || kind === "for" || kind === "while";

/** `real a[2], b;` becomes `array[2] real a; real b;`. */
function rewriteDeclaration(node: Syntax.Declaration, parent: SyntaxNode, rewriter: TokenRewriter): void {
  const { type, declarators } = node;
  if (declarators.every(({ trailingSizes }) => trailingSizes.length === 0)) return;
  const sizes = declarators.map(({ name, trailingSizes }) =>
    trailingSizes.length > 0
      ? rewriter.extractBracketed(rewriter.getLastIndex(name) + 1, rewriter.getLastIndex(trailingSizes.at(-1)!) + 1)
      : "",
  );
  const start = rewriter.getFirstIndex(type);
  const typeTokens = rewriter.tokenTexts.slice(start, rewriter.getLastIndex(type) + 1);
  const getTypeTokens = (outer: string): string[] => {
    if (!outer) return typeTokens;
    return type.kind === "array"
      ? ["array", `[${outer},`, ...typeTokens.slice(2)]
      : [`array[${outer}] ${typeTokens[0]}`, ...typeTokens.slice(1)];
  };
  getTypeTokens(sizes[0]).forEach((text, i) => (rewriter.tokenTexts[start + i] = text));

  // Equal sizes are written once, unless that would drop a comment.
  const splits = [...sizes.keys()].filter((i) => i > 0 && (sizes[i] !== sizes[i - 1] || /\/[/*]/.test(sizes[i])));
  for (const i of splits) {
    rewriter.tokenTexts[rewriter.getFirstIndex(declarators[i]) - 1] = ";";
    rewriter.wrapNode(declarators[i].name, `${getTypeTokens(sizes[i]).join(" ")} `, "");
  }
  if (splits.length > 0 && isControlStatement(parent)) rewriter.wrapNode(node, "{", "}");
}

export function rewriteDeprecatedSyntax(node: SyntaxNode, parent: SyntaxNode, rewriter: TokenRewriter): void {
  if ("omitsSemicolon" in node) rewriter.wrapNode(node, "", ";");
  else if (node.kind === "declare") rewriteDeclaration(node, parent, rewriter);
  else if (node.kind === "empty" && !isControlStatement(parent)) rewriter.removeToken(node);
  else if (node.kind === "assign" && node.operator === "<-")
    rewriter.tokenTexts.splice(rewriter.getLastIndex(node.target) + 1, 2, "=", "");
  else if (node.kind === "array" && "isDeprecatedSyntax" in node && node.isDeprecatedSyntax) {
    const commas = rewriter.extractBracketed(rewriter.getLastIndex(node.element) + 1, rewriter.getLastIndex(node));
    rewriter.wrapNode(node, `array[${commas}] `, " ");
  }
}
