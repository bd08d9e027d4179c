// The Prettier plugin for Stan. Its parser rewrites deprecated syntax, and its printer lays out the resulting tokens.
import type { Doc, ParserOptions, Plugin } from "prettier";
import { builders, printer } from "prettier/doc";
import { CompileError, toCompileError } from "../parser/format-diagnostic.js";
import { DEFAULT_SOURCE_PATH, type SourceOptions } from "../parser/lexer.js";
import { DiagnosticError } from "../parser/reporter.js";
import { modernizeSource, throwSemanticChange, type ParsedFile } from "./modernize.js";
import { printFile } from "./print-statements.js";
import { getSignificantContent, readSourceFile } from "./source-file.js";

type Options = ParserOptions & { readonly stanIncludePaths?: string[]; readonly stanRenameAll?: boolean };

/** Prettier shows an error that has a `loc` with an excerpt of its own, and any other with a stack trace. */
function withPrettierErrors<T>(text: string, path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const cause = toCompileError(error, new Map([[path, text]]));
    if (!(cause instanceof CompileError)) throw cause;
    const [{ message, fix, line, column }] = cause.diagnostics;
    const syntaxError = new SyntaxError(`${message}${fix ? ` ${fix}` : ""} (${line}:${column})`, { cause });
    throw Object.assign(syntaxError, { loc: { start: { line, column } } });
  }
}

function printParsedFile({ file, contents }: ParsedFile, options: Options): Doc {
  // If an include supplies part of a statement, the file does not parse alone, and its layout is preserved.
  if (contents instanceof DiagnosticError) return builders.join(builders.literalline, file.text.split("\n"));
  const doc = printFile(file, contents);
  const { formatted } = printer.printDocToString(doc, options);
  if (
    JSON.stringify(getSignificantContent(readSourceFile(formatted, file.path))) !==
    JSON.stringify(getSignificantContent(file))
  )
    throwSemanticChange(file.path);
  return doc;
}

/** `readFile` supplies includes. */
export const createStanPlugin = (
  readFile?: SourceOptions["readFile"],
): Required<Omit<Plugin<ParsedFile>, "defaultOptions">> => ({
  languages: [
    { name: "Stan", parsers: ["stan"], extensions: [".stan", ".stanfunctions"], vscodeLanguageIds: ["stan"] },
  ],
  options: {
    stanIncludePaths: {
      category: "Stan",
      type: "path",
      array: true,
      default: [{ value: [] }],
      description: "Other directories to search for #include.",
    },
    stanRenameAll: {
      category: "Stan",
      type: "boolean",
      default: false,
      description: "Also rename data and outputs whose names are now keywords.",
    },
  },
  parsers: {
    stan: {
      astFormat: "stan",
      parse(text, { filepath: path = DEFAULT_SOURCE_PATH, stanIncludePaths, stanRenameAll }: Options) {
        const options = { readFile, includePaths: stanIncludePaths, renameAll: stanRenameAll };
        return withPrettierErrors(text, path, () => modernizeSource(text, path, options));
      },
      locStart: () => 0,
      locEnd: ({ file }) => file.text.length,
    },
  },
  printers: {
    stan: {
      print: ({ node }, options) =>
        withPrettierErrors(node.file.text, node.file.path, () => printParsedFile(node, options)),
      // The file is one node, so that Prettier looks for neither comments nor a cursor within it.
      getVisitorKeys: () => [],
    },
  },
});
