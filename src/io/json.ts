// JSON as CmdStan reads it: standard, except that NaN and the infinities are allowed, bare or quoted. JSON.parse does
// the parsing, since it needs no JIT warm-up. If the text is invalid, jsonc-parser locates the error.
import { printParseErrorCode, visit } from "jsonc-parser";
import { formatExcerpt, isRecord, parseNonFinite } from "../runtime/data/input-values.js";
import { DataError } from "../support/errors.js";
import { checkDelimiterCount, JSON_DELIMITERS } from "./data/delimiter-count.js";

/** The closing quote is optional. Otherwise a search would restart at each escaped quote in an unclosed string. */
const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`;
const NON_FINITE = String.raw`[-+]?(?:nan|inf(?:inity)?)\b`;
const STRINGS_AND_NON_FINITE = new RegExp(`${STRING}|(${NON_FINITE})`, "gi");
const STRINGS_AND_KEYS = new RegExp(`(${STRING})(\\s*:)?`, "g");

/** A text that contains this is an error before parsing. Other deep nesting is an error when it overflows the stack. */
const EXCESSIVE_NESTING = "[".repeat(1000);

const EXPECTED: Readonly<Record<string, string>> = {
  PropertyNameExpected: "a name in double quotes",
  ValueExpected: "a value",
  ColonExpected: "a colon",
  CommaExpected: "a comma",
  CloseBraceExpected: 'a closing "}"',
  CloseBracketExpected: 'a closing "]"',
  EndOfFileExpected: "the end of the file",
};

function describeSyntaxError(code: string, found: string, before: string): string {
  if (found === "") return `expected ${EXPECTED[code]}, but the file ends`;
  if (found === "NA") return "NA is not a number. Stan has no missing values: leave them out, or model them";
  if (found.startsWith("\uFFFD") || found.startsWith("\0")) return "this is not UTF-8 text. Save the file as UTF-8";
  if (code === "EndOfFileExpected" && found === "{")
    return "a second object starts here, as in JSON Lines. Put the rows in one list, [{...}, {...}], or save them as CSV";
  if (code === "InvalidCommentToken" || found.startsWith("#")) return "JSON has no comments";
  if (/^[\]}]/.test(found) && before.trimEnd().endsWith(",")) return `JSON allows no comma before "${found}"`;
  if (code === "UnexpectedEndOfString") return "a closing quote is missing";
  if (/^(\.\d|\+\.?\d|-\.?$|-?\d+\.$)/.test(found))
    return `a number is malformed at ${found}. Write it like 0.5 or -1e-3`;
  if (found.startsWith("```")) return "``` is a code fence of Markdown, not JSON. Delete its lines";
  const foundText = formatExcerpt(found);
  if (code in EXPECTED) return `expected ${EXPECTED[code]}, but found ${foundText}`;
  return `${foundText} is not JSON${/^['“”\p{L}]/u.test(found) ? '. Names go in plain double quotes, as "N"' : ""}`;
}

/** Throws at the first syntax error, duplicate key, or number too large for a double. */
function validateJson(text: string, path: string): void {
  const throwAt = (line: number, column: number, message: string): never => {
    throw new DataError(`${path}:${line + 1}:${column + 1}: ${message}.`);
  };
  const standardText = text.replace(STRINGS_AND_NON_FINITE, (token, bare) =>
    bare ? '""'.padEnd(token.length) : token,
  );
  const names: Set<string>[] = [];
  visit(
    standardText,
    {
      onObjectBegin: () => void names.push(new Set()),
      onObjectEnd: () => void names.pop(),
      onObjectProperty(name, _offset, _length, line, column) {
        if (names.at(-1)?.has(name)) throwAt(line, column, `"${name}" is given twice`);
        names.at(-1)?.add(name);
      },
      onLiteralValue(value, offset, length, line, column, getPath) {
        if (value !== Infinity && value !== -Infinity) return;
        const [name = "the file"] = getPath().map((step) => JSON.stringify(step));
        throwAt(
          line,
          column,
          `${formatExcerpt(text.slice(offset, offset + length))} in ${name} is too large for a real`,
        );
      },
      onError: (code, offset, length, line, column) =>
        throwAt(
          line,
          column,
          describeSyntaxError(printParseErrorCode(code), text.slice(offset, offset + length), text.slice(0, offset)),
        ),
    },
    { disallowComments: true },
  );
}

function countKeys(text: string): number {
  let count = 0;
  for (const [, , colon] of text.matchAll(STRINGS_AND_KEYS)) if (colon) count++;
  return count;
}

/**
 * Converts the strings for NaN and the infinities to numbers, in place. Returns the number of keys, or NaN if a number
 * overflowed.
 */
function reviveNonFinite(container: object): number {
  const elements = container as Record<string | number, unknown>;
  const keys = Array.isArray(container) ? undefined : Object.keys(container);
  const { length } = keys ?? (container as unknown[]);
  let count = keys ? length : 0;
  for (let k = 0; k < length; k++) {
    const element = keys ? elements[keys[k]] : (container as unknown[])[k];
    if (typeof element === "number") {
      if (!Number.isFinite(element)) return NaN;
    } else if (typeof element === "string") elements[keys?.[k] ?? k] = parseNonFinite(element) ?? element;
    else if (typeof element === "object" && element !== null) count += reviveNonFinite(element);
  }
  return count;
}

/** True if `value` is one object of finite numbers and lists, as nearly all data are. It does not visit each number. */
function isNumericObject(value: unknown, text: string): boolean {
  if (!isRecord(value)) return false;
  // Any quote other than those of the keys belongs to a string, a nested object or a duplicate key.
  const quoteCount = 2 * Object.keys(value).length;
  return text.split('"', quoteCount + 2).length === quoteCount + 1 && !mayOverflow(text);
}

/** A number over 1e308 has a long exponent, or else over 200 digits, of which 100 start at a multiple of 100. */
function mayOverflow(text: string): boolean {
  const digits = /\d{100}/y;
  for (let offset = 0; offset < text.length; offset += 100) {
    digits.lastIndex = offset;
    if (digits.test(text)) return true;
  }
  return /e\+?\d{3}/.test(text) || (text.includes("E") && /E\+?\d{3}/.test(text));
}

function parseWithBareWords(text: string, path: string): unknown {
  try {
    return JSON.parse(text.replace(STRINGS_AND_NON_FINITE, (token, bare) => (bare ? `"${token}"` : token)));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    validateJson(text, path);
    throw new DataError(`${path} is not JSON: ${error.message}`);
  }
}

/** Undefined if the text is not standard JSON. */
function parseStandard(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `path` is for messages. */
export function parseJson(text: string, path: string): unknown {
  checkDelimiterCount(text, JSON_DELIMITERS, path);
  const createDepthError = (): DataError => new DataError(`${path} is nested too deeply.`);
  if (text.includes(EXCESSIVE_NESTING)) throw createDepthError();
  try {
    const standard = parseStandard(text);
    if (isNumericObject(standard, text)) return standard;
    const value = standard ?? parseWithBareWords(text, path);
    // JSON.parse accepts an overflow, and a duplicate key, after which `value` has fewer keys than `text`.
    if (reviveNonFinite([value]) !== countKeys(text)) validateJson(text, path);
    return value;
  } catch (error) {
    throw error instanceof RangeError ? createDepthError() : error;
  }
}

export function requireObject(value: unknown, path: string): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new DataError(
      `${path} must hold one JSON object, with an entry for each name, such as {"N": 2, "y": [0, 1]}.`,
    );
  return value as Record<string, unknown>;
}

export const parseJsonObject = (text: string, path: string): Record<string, unknown> =>
  requireObject(parseJson(text, path), path);
