// Tokenizes text, and replaces each `#include` with the tokens of the included file.
import { createTokenInstance, Lexer, type IToken } from "chevrotain";
import type { Span } from "./diagnostic.js";
import {
  checkSourceLength,
  checkTokenCount,
  getFileStartSpan,
  MAX_INCLUDE_COUNT,
  MAX_INCLUDE_DEPTH,
  MAX_TOKEN_COUNT,
  throwTooLarge,
} from "./limits.js";
import { throwDiagnostic, type Reporter } from "./reporter.js";
import type { Word } from "./syntax-tree.js";
import { getTokenSpan } from "./token-span.js";
import { classifyToken, IncludeDirective, InvalidCharacter, LEXER_TOKEN_TYPES } from "./tokens.js";

export interface SourceOptions {
  /** The path of the program, used in messages. Its directory is searched first for includes. */
  readonly path?: string;
  /** Directories to search for an include, after the directory of the including file. */
  readonly includePaths?: readonly string[];
  /** True searches only `includePaths`, as stanc does, and not the directory of the including file. */
  readonly includePathsOnly?: boolean;
  /** Reads an included file. Returns undefined if `path` does not exist. */
  readonly readFile?: (path: string) => string | undefined;
}

export const DEFAULT_SOURCE_PATH = "<program>";

let lexer: Lexer | undefined;

export const createWord = (token: IToken): Word => ({ text: token.image, span: getTokenSpan(token) });

/** The tokens of one file, with its includes unexpanded. */
export interface FileTokens {
  /** Each `#include` directive is a single token. */
  readonly tokens: IToken[];
  readonly comments: IToken[];
}

export function tokenizeFile(text: string, path: string): FileTokens {
  checkSourceLength(text.length, getFileStartSpan(path));
  lexer ??= new Lexer(LEXER_TOKEN_TYPES, { skipValidations: true, safeMode: true, recoveryEnabled: false });
  const { tokens, groups, errors } = lexer.tokenize(text);
  for (const { offset, line = 1, column = 1 } of errors) {
    const image = String.fromCodePoint(text.codePointAt(offset)!);
    tokens.push(
      createTokenInstance(InvalidCharacter, image, offset, offset, line, line, column, column + image.length - 1),
    );
  }
  for (const token of tokens.slice(0, MAX_TOKEN_COUNT + 1).concat(groups.comments)) classifyToken(token).payload = path;
  checkTokenCount(tokens);
  return { tokens, comments: groups.comments };
}

export const getIncludeName = (directive: string): string => directive.replace(/^#include\s*["'<]?|["'>]?;?$/g, "");

/**
 * R packages write `#include /chunks/prior.stan` for a path relative to an include directory, so an absolute `name` is
 * first tried as a relative one.
 */
export function getIncludeCandidates(
  name: string,
  includingPath: string,
  { includePaths = [], includePathsOnly }: SourceOptions,
): string[] {
  const directories = [
    ...(includePathsOnly ? [] : [includingPath.replace(/[^/\\]*$/, "")]),
    ...includePaths.map((path) => path.replace(/[^/\\]$/, "$&/")),
  ];
  const relativePaths = directories.map((directory) => directory + name.replace(/^(\.?[/\\])+/, ""));
  return /^([a-z]:)?[/\\]/i.test(name) ? [...relativePaths, name] : relativePaths;
}

function readInclude(path: string, span: Span, { readFile }: SourceOptions): string | undefined {
  try {
    return readFile?.(path);
  } catch (error) {
    throwDiagnostic(
      span,
      "include-unreadable",
      `Cannot read "${path}": ${error instanceof Error ? error.message : error}`,
    );
  }
}

export function tokenizeProgram(source: string, options: SourceOptions, reporter: Reporter): IToken[] {
  const expanded: IToken[] = [];
  let [includeCount, length] = [0, source.length];

  function expandInclude({ text, span }: Word, includeStack: readonly string[]): void {
    const name = getIncludeName(text);
    if (!name) throwDiagnostic(span, "include-not-found", "#include needs the name of a file.");
    const candidates = getIncludeCandidates(name, span.path, options);
    for (const path of candidates) {
      const included = readInclude(path, span, options);
      if (included === undefined) continue;
      if (includeStack.includes(path) || includeStack.length > MAX_INCLUDE_DEPTH)
        throwDiagnostic(
          span,
          "include-cycle",
          `"${name}" includes itself, or includes nest more than ${MAX_INCLUDE_DEPTH} deep.`,
        );
      if (++includeCount > MAX_INCLUDE_COUNT) throwTooLarge(span, MAX_INCLUDE_COUNT, "includes");
      checkSourceLength((length += included.length), span);
      return appendFile(included, path, [...includeStack, path]);
    }
    const searchResult = candidates.length > 0 ? `Looked for ${candidates.join(", ")}` : "There are no include paths.";
    const message = `Cannot find the included file "${name}".\n${searchResult}`;
    throwDiagnostic(
      span,
      "include-not-found",
      message,
      options.includePathsOnly
        ? "Add its directory to the include paths."
        : "Put it in the directory of this file, or add its directory to the include paths.",
    );
  }

  function appendFile(content: string, path: string, includeStack: readonly string[]): void {
    const text = content.replace(/^\ufeff/, "");
    reporter.sources.set(path, text);
    const { tokens, comments } = tokenizeFile(text, path);
    const hashComment = comments.find(({ image }) => image.startsWith("#"));
    if (hashComment)
      reporter.reportWarning(
        getTokenSpan(hashComment),
        "old-comment",
        "Comments that start with # are deprecated syntax.",
        "Start them with //.",
      );
    for (const token of tokens) {
      if (token.tokenType === IncludeDirective) expandInclude(createWord(token), includeStack);
      else expanded.push(token);
    }
    checkTokenCount(expanded);
  }

  const path = options.path ?? DEFAULT_SOURCE_PATH;
  appendFile(source, path, [path]);
  return expanded;
}
