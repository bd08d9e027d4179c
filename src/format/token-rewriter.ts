// An edit buffer over a file's tokens. The text between tokens, including comments, is preserved.
import { throwDiagnostic } from "../parser/reporter.js";
import type { Located } from "../parser/syntax-tree.js";
import { modernizeTrivia, type SourceFile } from "./source-file.js";

export class TokenRewriter {
  /** The current text of each token. */
  readonly tokenTexts: string[];
  private readonly gaps: string[];
  private readonly starts = new Map<string, number>();
  private readonly ends = new Map<string, number>();

  constructor(private readonly file: SourceFile) {
    const { text, tokens, trivia } = file;
    this.tokenTexts = tokens.map(({ image }) => image);
    this.gaps = trivia.map((between, i) => {
      let [gap, from] = ["", i > 0 ? tokens[i - 1].endOffset! + 1 : 0];
      for (const token of between) {
        gap += text.slice(from, token.startOffset) + modernizeTrivia(token);
        from = token.endOffset! + 1;
      }
      return gap + text.slice(from, tokens[i]?.startOffset);
    });
    tokens.forEach(({ startLine, startColumn, endLine, endColumn }, i) => {
      this.starts.set(`${startLine}:${startColumn}`, i);
      this.ends.set(`${endLine}:${endColumn! + 1}`, i);
    });
  }

  /** Whether a node starts in this file, and not in one that it includes. */
  containsNode({ span }: Located): boolean {
    return span.path === this.file.path;
  }

  /** The index of the first token of `node`. */
  getFirstIndex(node: Located): number {
    return this.requireLocalIndex(node, this.starts.get(`${node.span.line}:${node.span.column}`));
  }

  getLastIndex(node: Located): number {
    return this.requireLocalIndex(node, this.ends.get(`${node.span.endLine}:${node.span.endColumn}`));
  }

  private requireLocalIndex(node: Located, index: number | undefined): number {
    if (this.containsNode(node) && index !== undefined) return index;
    throwDiagnostic(
      node.span,
      "cannot-format",
      "Deprecated syntax is split across an #include.",
      "Rewrite it manually.",
    );
  }

  /** Replaces the first token of `node` with `text`. */
  replaceFirstToken(node: Located, text: string): void {
    this.tokenTexts[this.getFirstIndex(node)] = text;
  }

  wrapNode(node: Located, before: string, after: string): void {
    this.replaceFirstToken(node, before + this.tokenTexts[this.getFirstIndex(node)]);
    this.tokenTexts[this.getLastIndex(node)] += after;
  }

  /** Removes the tokens at indices `open` to `close`, and returns the text between those two, including comments. */
  extractBracketed(open: number, close: number): string {
    this.tokenTexts[open] = this.tokenTexts[close] = "";
    let inner = "";
    for (let i = open + 1; i <= close; i++) {
      inner += this.gaps[i] + this.tokenTexts[i];
      this.gaps[i] = this.tokenTexts[i] = "";
    }
    return inner;
  }

  /** Removes a token, and its line too if nothing else is on it. */
  removeToken(node: Located): void {
    const index = this.getFirstIndex(node);
    this.tokenTexts[index] = "";
    if (/^[ \t]*\n/.test(this.gaps[index + 1])) this.gaps[index] = this.gaps[index].replace(/\n[ \t]*$/, "");
  }

  toString(): string {
    return this.gaps.map((gap, i) => gap + (this.tokenTexts[i] ?? "")).join("");
  }
}
