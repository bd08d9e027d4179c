// Formats Stan text with Prettier and our plugin.
import { format } from "prettier/standalone";
import type { SourceOptions } from "../parser/lexer.js";
import type { ModernizeOptions } from "./modernize.js";
import { createStanPlugin } from "./plugin.js";

export interface FormatOptions extends SourceOptions, ModernizeOptions {
  readonly width?: number;
}

/**
 * Preserves the line endings of `source`. Throws a `CompileError` for a syntax error, or if formatting would change the
 * semantics.
 */
export function formatSource(source: string, options: FormatOptions = {}): Promise<string> {
  return format(source.replace(/^\ufeff/, ""), {
    parser: "stan",
    plugins: [createStanPlugin(options.readFile)],
    filepath: options.path,
    printWidth: options.width,
    endOfLine: "auto",
    stanIncludePaths: options.includePaths,
    stanRenameAll: options.renameAll,
  }).catch((error: Error) => {
    throw error.cause ?? error;
  });
}
