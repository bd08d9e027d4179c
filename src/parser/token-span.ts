// Apart from the token definitions, so that printing a diagnostic does not load Chevrotain.
import type { IToken } from "chevrotain";
import type { Span } from "./diagnostic.js";

/** `token.payload` is the path of the token's file. */
export function getTokenSpan(token: IToken): Span {
  return {
    path: token.payload as string,
    line: token.startLine!,
    column: token.startColumn!,
    endLine: token.endLine!,
    endColumn: token.endColumn! + 1,
  };
}
