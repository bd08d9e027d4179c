// Parses text into a syntax tree. Parsing stops at the first error, which is thrown as a `DiagnosticError`.
import { tokenLabel, type IRecognitionException, type IToken } from "chevrotain";
import { tokenizeProgram, type SourceOptions } from "./lexer.js";
import { checkBracketDepth, createStackOverflowError } from "./limits.js";
import { StanParser } from "./program-rules.js";
import { DiagnosticError, type Reporter } from "./reporter.js";
import { throwSyntaxError } from "./syntax-errors.js";
import type { FileContents, Program } from "./syntax-tree.js";
import { getTokenSpan } from "./token-span.js";
import { classifyToken, Identifier, KEYWORDS_ADDED_AFTER_2_17 } from "./tokens.js";

type Rule<Tree> = (parser: StanParser) => Tree;

let parser: StanParser | undefined;

/**
 * A stack overflow corrupts Chevrotain's state, and its cleanup then throws a different RangeError. So every RangeError
 * is reported as an overflow, and the parser is discarded.
 */
function runRule<Tree>(tokens: IToken[], rule: Rule<Tree>): [Tree, IRecognitionException | undefined] {
  parser ??= new StanParser();
  parser.input = tokens;
  try {
    return [rule(parser), parser.errors[0]];
  } catch (error) {
    parser = undefined;
    throw error instanceof RangeError ? createStackOverflowError(getTokenSpan(tokens[0]).path) : error;
  }
}

/** If the program uses one of `KEYWORDS_ADDED_AFTER_2_17` as a name, retries with that keyword as an identifier. */
function parseTokens<Tree>(tokens: IToken[], rule: Rule<Tree>): Tree {
  const [tree, error] = runRule(tokens, rule);
  if (!error) return tree;
  const { image } = error.token;
  if (error.message !== tokenLabel(Identifier) || !KEYWORDS_ADDED_AFTER_2_17.includes(image))
    throwSyntaxError(error, tokens);

  const retried = tokens.map((token) => (token.image === image ? classifyToken({ ...token }, Identifier) : token));
  try {
    return parseTokens(retried, rule);
  } catch {
    throwSyntaxError(error, tokens);
  }
}

export function parseProgram(source: string, options: SourceOptions, reporter: Reporter): Program {
  const tokens = tokenizeProgram(source, options, reporter);
  checkBracketDepth(tokens);
  return parseTokens(tokens, (parser) => parser.program());
}

const FILE_RULES: Rule<FileContents>[] = [
  (parser) => ({ kind: "program", ...parser.program() }),
  (parser) => ({ kind: "definitions", definitions: parser.definitions() }),
  (parser) => ({ kind: "statements", statements: parser.statements() }),
];

/** Parses a program or an include file. If no rule matches, throws the error that is furthest into the file. */
export function parseFile(tokens: IToken[]): FileContents {
  checkBracketDepth(tokens);
  const errors: DiagnosticError[] = [];
  for (const rule of FILE_RULES) {
    try {
      return parseTokens(tokens, rule);
    } catch (error) {
      if (!(error instanceof DiagnosticError) || error.code.startsWith("too-")) throw error;
      errors.push(error);
    }
  }
  throw errors.sort((a, b) => b.span.line - a.span.line || b.span.column - a.span.column)[0];
}
