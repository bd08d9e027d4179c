// Token types. `lower`, `upper`, `offset`, `multiplier`, `jacobian` and `T` are contextual keywords, lexed as
// identifiers.
import { createToken, Lexer, type IToken, type TokenType } from "chevrotain";
import { ASSIGNMENT_OPERATORS, POWER_OPERATORS, PRECEDENCE_LEVELS, PREFIX_OPERATORS } from "./operators.js";

const CATEGORY_MEMBERS = {
  scalar_type: ["int", "real", "complex"],
  container_type: ["vector", "row_vector", "matrix", "complex_vector", "complex_row_vector", "complex_matrix"],
  constrained_type: [
    ...["simplex", "unit_vector", "sum_to_zero_vector", "ordered", "positive_ordered"],
    ...["cov_matrix", "corr_matrix", "cholesky_factor_cov", "cholesky_factor_corr"],
    ...["column_stochastic_matrix", "row_stochastic_matrix", "sum_to_zero_matrix"],
  ],
  message_keyword: ["print", "reject", "fatal_error"],
  jump_keyword: ["break", "continue"],
  logical_operator: PRECEDENCE_LEVELS.slice(0, 4).flat(),
  arithmetic_operator: [...PRECEDENCE_LEVELS.slice(4).flat(), ...POWER_OPERATORS],
  prefix_operator: PREFIX_OPERATORS,
  assignment_operator: ASSIGNMENT_OPERATORS,
} satisfies Record<string, readonly string[]>;
type CategoryName = keyof typeof CATEGORY_MEMBERS;

const UNCATEGORIZED_LEXEMES = [
  ...["functions", "data", "transformed", "parameters", "model", "generated", "quantities"],
  ...["array", "tuple", "void", "target", "if", "else", "while", "for", "in", "return", "profile"],
  ...["{", "}", "(", ")", "[", "]", ",", ";", "|", "?", ":", "~", "'"],
];

/** Older programs may use these keywords as identifiers. */
export const KEYWORDS_ADDED_AFTER_2_17: readonly string[] = [
  ...["array", "tuple", "profile", "fatal_error", "complex", "complex_vector", "complex_row_vector", "complex_matrix"],
  ...["sum_to_zero_vector", "sum_to_zero_matrix", "column_stochastic_matrix", "row_stochastic_matrix"],
];

/** Token categories: sets of token types that are interchangeable in the grammar. */
export const TOKEN_CATEGORIES = Object.fromEntries(
  Object.keys(CATEGORY_MEMBERS).map((name) => [name, createToken({ name, pattern: Lexer.NA })]),
) as Record<CategoryName, TokenType>;

const createPatternToken = (name: string, label: string, pattern: RegExp, group?: string): TokenType =>
  createToken({ name, label, pattern, line_breaks: group !== undefined, ...(group && { group }) });

const DIGITS_PATTERN = String.raw`\d+(?:_\d+)*`;
const EXPONENT_PATTERN = `[eE][+-]?${DIGITS_PATTERN}`;
const REAL_PATTERN = String.raw`${DIGITS_PATTERN}\.(?:${DIGITS_PATTERN})?(?:${EXPONENT_PATTERN})?|\.?${DIGITS_PATTERN}${EXPONENT_PATTERN}`;

export const Identifier = createPatternToken("identifier", "a name", /[a-zA-Z]\w*/);
export const ImaginaryLiteral = createPatternToken(
  "imaginary_literal",
  "a number",
  new RegExp(String.raw`(?:${REAL_PATTERN}|\.?${DIGITS_PATTERN})i`),
);
export const RealLiteral = createPatternToken("real_literal", "a number", new RegExp(REAL_PATTERN));
/** `.5` is a real literal, or after an expression the projection of a tuple's fifth element. */
export const DotDigits = createPatternToken("dot_digits", "a number", new RegExp(String.raw`\.${DIGITS_PATTERN}`));
export const IntLiteral = createPatternToken("int_literal", "a number", new RegExp(DIGITS_PATTERN));
export const QuotedString = createPatternToken("string_literal", "a string in double quotes", /"[^"\r\n]*"/);
export const IncludeDirective = createPatternToken(
  "include",
  "#include",
  /#include\b[ \t]*(?:"[^"\r\n]*"|<[^>\r\n]*>|[^\s;]*);?/,
);
/** Represents text that cannot be lexed. The parser reports it, so that an earlier syntax error takes priority. */
export const InvalidCharacter = createPatternToken("stray", "a stray character", /\/\*[^]*/);

const LEXEMES = [...new Set([...Object.values(CATEGORY_MEMBERS).flat(), ...UNCATEGORIZED_LEXEMES])];
const TOKEN_TYPE_BY_LEXEME = new Map(
  LEXEMES.map((text) => {
    const matchingCategories = Object.entries<readonly string[]>(CATEGORY_MEMBERS).filter(([, texts]) =>
      texts.includes(text),
    );
    const categories = matchingCategories.map(([name]) => TOKEN_CATEGORIES[name as CategoryName]);
    return [text, createToken({ name: `"${text}"`, pattern: Lexer.NA, categories })];
  }),
);

/** The token type of the keyword or symbol `text`. */
export const getTokenType = (text: string): TokenType => TOKEN_TYPE_BY_LEXEME.get(text)!;

const SYMBOL_PATTERNS = LEXEMES.filter((text) => /^\W/.test(text))
  .sort((a, b) => b.length - a.length)
  .map((text) => text.replace(/./g, "\\$&"));

/**
 * In the lexer's priority order. All keywords share one pattern, as do all symbols, and `classifyToken` assigns the
 * exact type, because Chevrotain is slow to initialize a pattern for each.
 */
export const LEXER_TOKEN_TYPES: TokenType[] = [
  createPatternToken("space", "space", /[ \t\r\n\f]+/, Lexer.SKIPPED),
  Identifier,
  IncludeDirective,
  createPatternToken("comment", "a comment", /\/\/[^\r\n]*|#[^\r\n]*|\/\*[^]*?\*\//, "comments"),
  InvalidCharacter,
  createPatternToken("symbol", "a symbol", new RegExp(SYMBOL_PATTERNS.join("|"))),
  ...[ImaginaryLiteral, RealLiteral, DotDigits, IntLiteral, QuotedString],
];

export const ALL_TOKEN_TYPES: TokenType[] = [
  ...LEXER_TOKEN_TYPES,
  ...TOKEN_TYPE_BY_LEXEME.values(),
  ...Object.values(TOKEN_CATEGORIES),
];

export function classifyToken(token: IToken, type = TOKEN_TYPE_BY_LEXEME.get(token.image) ?? token.tokenType): IToken {
  return Object.assign(token, { tokenType: type, tokenTypeIdx: type.tokenTypeIdx });
}
