// Converts parse failures to diagnostics, with suggested fixes for common mistakes.
import type { IParserErrorMessageProvider, IRecognitionException, IToken } from "chevrotain";
import { EOF, tokenLabel, tokenMatcher } from "chevrotain";
import type { Span } from "./diagnostic.js";
import { throwDiagnostic } from "./reporter.js";
import { BLOCK_NAMES, type Expression } from "./syntax-tree.js";
import { getTokenSpan } from "./token-span.js";
import { Identifier, InvalidCharacter, TOKEN_CATEGORIES } from "./tokens.js";

/** Makes Chevrotain's message just the expected token; `throwSyntaxError` builds the full message. */
export const ERROR_MESSAGE_PROVIDER: IParserErrorMessageProvider = {
  buildMismatchTokenMessage: ({ expected }) => tokenLabel(expected),
  buildNotAllInputParsedMessage: () => "a block or the end of the program",
  buildNoViableAltMessage: ({ customUserDescription }) => customUserDescription ?? "something else",
  buildEarlyExitMessage: ({ customUserDescription }) => customUserDescription ?? "something else",
};

const BLOCK_ORDER_FIX = `The blocks are ${["functions", ...BLOCK_NAMES].join(", ")}: in that order, and each at most once.`;
const BLOCK_KEYWORD_PATTERN = /^(functions|data|transformed|parameters|model|generated)$/;

/** Characters that word processors and PDFs substitute for ASCII, and that NFKC normalization leaves unchanged. */
const ASCII_BY_CONFUSABLE: Readonly<Record<string, string>> = {
  ...{ "\u2212": "-", "\u2013": "-", "\u2014": "-", "\u2010": "-", "\u223c": "~", "\u301c": "~", "\u02dc": "~" },
  ...{ "\u201c": '"', "\u201d": '"', "\u2018": "'", "\u2019": "'", "\u00d7": "*", "\u2217": "*", "\u3001": "," },
};

function suggestCharacterFix(character: string): string {
  if (character === ".") return "A name cannot contain a dot; use an underscore.";
  if (character === "_") return "A name starts with a letter, and in a number an underscore stands between digits.";
  if (character === "&") return 'Write "&&" for a logical and.';
  if (character === "\0" || character === "\ufffd") return "Save the file as UTF-8.";
  const replacement = ASCII_BY_CONFUSABLE[character] ?? character.normalize("NFKC");
  if (replacement === " ") return "Replace it with an ordinary space.";
  if (replacement !== character && /^[!-~]+$/.test(replacement)) return `Replace it with ${replacement}`;
  return /\p{L}/u.test(character) ? "Names use only ASCII letters, digits and underscores." : "Remove it.";
}

function throwInvalidCharacter(token: IToken): never {
  const [span, { image }] = [getTokenSpan(token), token];
  if (image.startsWith("/*"))
    throwDiagnostic(
      { ...span, endColumn: span.column + 2 },
      "unclosed-comment",
      "This comment is never closed.",
      "End it with */",
    );
  if (image === '"')
    throwDiagnostic(span, "unclosed-string", "This string is not closed on its line.", 'End it with "');
  const codePoint = `U+${image.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
  const description = /\p{C}/u.test(image) ? codePoint : `"${image}" (${codePoint})`;
  throwDiagnostic(
    span,
    "stray-character",
    `The character ${description} cannot appear here.`,
    suggestCharacterFix(image),
  );
}

const describeToken = (token: IToken): string =>
  token.tokenType === EOF ? "the end of the program" : token.image[0] === '"' ? "a string" : `"${token.image}"`;

function getSpanAfter(token: IToken): Span {
  const { path, endLine, endColumn } = getTokenSpan(token);
  return { path, line: endLine, column: endColumn, endLine, endColumn: endColumn + 1 };
}

function suggestSyntaxFix(
  expected: string,
  token: IToken,
  previous: IToken,
  rules: readonly string[],
): string | undefined {
  const rule = rules.at(-1);
  const isInSignature = rules.includes("function_definition") && !rules.includes("braces");
  if (rule === undefined || rule === "program") return token.image === "}" ? 'Remove this extra "}".' : BLOCK_ORDER_FIX;
  if (expected === "a name" && /^[a-z]/.test(token.image)) return `"${token.image}" is reserved; choose another name.`;
  if (isInSignature && (token.image === "<" || tokenMatcher(token, TOKEN_CATEGORIES.constrained_type)))
    return "A function's types have no constraints; write real, vector or matrix.";
  if (rule === "rank") return "A function's types have no sizes, as in vector x or array[,] real y.";
  if (expected.endsWith('or "}"') && (token.tokenType === EOF || BLOCK_KEYWORD_PATTERN.test(token.image)))
    return token.image === "data"
      ? 'Close the block before with "}". Only function arguments are marked data.'
      : 'Close the block before with "}".';
  if (rule === "declaration" && token.image === "[") return "Declare an array as in array[N] real x.";
  if (rule === "declaration" && token.image === "(") return "Define functions in the functions block.";
  if (token.image === "=" && expected === '")"') return 'Compare with "==". Arguments are given by position, not name.';
  if (token.image === "*" && previous.image === "*") return 'Write "^" for a power.';
  if (token.image === "|") return 'Write "||" for a logical or. A single "|" follows the first argument of a density.';
  if (token.image === "'" && expected.endsWith("an expression")) return "Strings take double quotes.";
  return undefined;
}

export function throwSyntaxError(
  { message: expected, token, context }: IRecognitionException,
  tokens: IToken[],
): never {
  if (token.tokenType === InvalidCharacter) throwInvalidCharacter(token);
  const isAtEnd = token.tokenType === EOF;
  const previous = (isAtEnd ? tokens.at(-1) : tokens[tokens.indexOf(token) - 1]) ?? token;
  if (expected === '";"' && (isAtEnd || token.startLine !== previous.endLine))
    throwDiagnostic(
      getSpanAfter(previous),
      "missing-semicolon",
      `Expected ";" before ${describeToken(token)}.`,
      'Add ";" here.',
    );
  const fix = suggestSyntaxFix(expected, token, previous, context.ruleStack);
  const span = isAtEnd ? getSpanAfter(previous) : getTokenSpan(token);
  throwDiagnostic(span, "syntax", `Expected ${expected}, but found ${describeToken(token)}.`, fix);
}

/** Throws for an `expression` that is used as a statement but is not a call. `next` is the token after it. */
export function throwInvalidStatement(expression: Expression, next: IToken): never {
  if (next.tokenType === InvalidCharacter) throwInvalidCharacter(next);
  const isDeclaration = next.tokenType === Identifier && next.startLine === expression.span.endLine;
  if (isDeclaration && expression.kind === "name")
    throwDiagnostic(
      expression.span,
      "syntax",
      `"${expression.text}" is not a type.`,
      "Use a type such as int, real or vector[N].",
    );
  const span = next.tokenType === EOF ? expression.span : getTokenSpan(next);
  const message = `Expected an assignment or "~" after this expression, but found ${describeToken(next)}.`;
  throwDiagnostic(
    span,
    "syntax",
    message,
    next.image === ";" ? "An expression alone does nothing; assign its value." : undefined,
  );
}
