// Checks a program whose includes are on disk.
import { readFileSync, statSync } from "node:fs";
import { check as checkText } from "../../compiler/check.js";
import type { Diagnostic } from "../../parser/diagnostic.js";
import type { SourceOptions } from "../../parser/lexer.js";
import { MAX_SOURCE_LENGTH } from "../../parser/limits.js";

/** A device or a pipe might never end, so only regular files are read. A UTF-16 unit takes at most three bytes. */
export function readInclude(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Error("it is not a regular file.");
  if (stats && stats.size > 3 * MAX_SOURCE_LENGTH) throw new Error("it is larger than a program may be.");
  return stats && readFileSync(path, "utf8");
}

export const addFileReader = <Options extends SourceOptions>(options: Options): Options => ({
  ...options,
  readFile: options.readFile ?? readInclude,
});

/** A program's errors and warnings. It never throws. */
export const check = (source: string, options: SourceOptions = {}): Diagnostic[] =>
  checkText(source, addFileReader(options));
