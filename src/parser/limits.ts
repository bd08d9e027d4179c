// Limits on program size. They are documented in docs/limits.md.
import type { IToken } from "chevrotain";
import type { Span } from "./diagnostic.js";
import { DiagnosticError, throwDiagnostic } from "./reporter.js";
import type { Located } from "./syntax-tree.js";
import { getTokenSpan } from "./token-span.js";

/** An included file counts towards these two limits each time that it is included. */
export const MAX_SOURCE_LENGTH = 1_000_000;
export const MAX_TOKEN_COUNT = 200_000;

export const MAX_INCLUDE_DEPTH = 32;
export const MAX_INCLUDE_COUNT = 10_000;

export const getFileStartSpan = (path: string): Span => ({ path, line: 1, column: 1, endLine: 1, endColumn: 1 });

export function throwTooLarge(span: Span, limit: number, unit: string): never {
  const message = `A program may have at most ${String(limit).replace(/\B(?=(...)+$)/g, ",")} ${unit}.`;
  throwDiagnostic(
    span,
    "too-large",
    message,
    "Pass tables of numbers as data, and write repeated code as a loop or a function.",
  );
}

export function checkSourceLength(length: number, span: Span): void {
  if (length > MAX_SOURCE_LENGTH) throwTooLarge(span, MAX_SOURCE_LENGTH, "characters, with its includes");
}

export function checkTokenCount(tokens: readonly IToken[]): void {
  if (tokens.length > MAX_TOKEN_COUNT)
    throwTooLarge(getTokenSpan(tokens[MAX_TOKEN_COUNT]), MAX_TOKEN_COUNT, "names, numbers and symbols");
}

/** Recursion detection traverses the call graph from each function, which takes quadratic time. */
const MAX_FUNCTION_COUNT = 2000;

export function checkFunctionCount(definitions: readonly Located[]): void {
  if (definitions.length > MAX_FUNCTION_COUNT)
    throwTooLarge(definitions[MAX_FUNCTION_COUNT].span, MAX_FUNCTION_COUNT, "functions");
}

/** The overlap check of a tuple assignment compares every pair of elements. */
const MAX_TUPLE_LENGTH = 1000;

export function checkTupleLength(elements: readonly unknown[], first: IToken): void {
  if (elements.length > MAX_TUPLE_LENGTH) throwTooLarge(getTokenSpan(first), MAX_TUPLE_LENGTH, "elements in one tuple");
}

/** The parser is recursive, and this depth fits the stack of every JavaScript engine. */
const MAX_BRACKET_DEPTH = 200;

export function checkBracketDepth(tokens: readonly IToken[]): void {
  let depth = 0;
  for (const token of tokens) {
    if (")]}".includes(token.image)) depth--;
    else if ("([{".includes(token.image) && ++depth > MAX_BRACKET_DEPTH) {
      const message = `Brackets are nested more than ${MAX_BRACKET_DEPTH} deep.`;
      throwDiagnostic(
        getTokenSpan(token),
        "too-deep",
        message,
        "Move nested expressions or statements into variables or functions.",
      );
    }
  }
}

/** Stack sizes differ between engines, so the stack may overflow before a nesting limit is reached. */
export function createStackOverflowError(path: string): DiagnosticError {
  const fix = "Shorten its longest chain of operators, branches or functions that call one another.";
  return new DiagnosticError(getFileStartSpan(path), "too-deep", "The program is nested too deeply.", fix);
}

/** Converts a stack overflow to a `DiagnosticError`, and returns any other `error` unchanged. */
export const convertStackOverflow = (error: unknown, path: string): unknown =>
  error instanceof Error && /call stack|too much recursion/.test(error.message)
    ? createStackOverflowError(path)
    : error;
