// A tokenized file for the formatter: code tokens, and the trivia (comments and `#include` directives) between them.
import type { IToken } from "chevrotain";
import { tokenizeFile } from "../parser/lexer.js";
import { IncludeDirective } from "../parser/tokens.js";

export interface SourceFile {
  readonly path: string;
  readonly text: string;
  readonly tokens: IToken[];
  /** `trivia[i]` precedes `tokens[i]`. The extra last entry is the trivia at the end of the file. */
  readonly trivia: readonly (readonly IToken[])[];
}

export const isInclude = (token: IToken): boolean => token.tokenType === IncludeDirective;

export function readSourceFile(text: string, path: string): SourceFile {
  const lexed = tokenizeFile(text, path);
  const tokens: IToken[] = [];
  const trivia: IToken[][] = [[]];
  const comments = new Set(lexed.comments);
  for (const token of lexed.tokens.concat(lexed.comments).sort((a, b) => a.startOffset - b.startOffset)) {
    if (comments.has(token) || isInclude(token)) trivia[tokens.length].push(token);
    else trivia[tokens.push(token)] = [];
  }
  return { path, text, tokens, trivia };
}

/** Converts a `#` comment to a `//` comment. A run of `#` becomes a run of slashes. */
export const modernizeTrivia = (token: IToken): string =>
  isInclude(token) ? token.image : token.image.replace(/^#+/, (run) => "/".repeat(Math.max(2, run.length)));

/** The text of `token` that formatting must preserve: everything but the whitespace at the ends of its lines. */
export const normalizeTrivia = (token: IToken): string =>
  modernizeTrivia(token)
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .join("\n");

/** The tokens and trivia that printing must preserve, in order. */
export const getSignificantContent = ({ tokens, trivia }: SourceFile): string[] =>
  trivia.flatMap((before, i) => [...before.map(normalizeTrivia), tokens[i]?.image ?? ""]);
