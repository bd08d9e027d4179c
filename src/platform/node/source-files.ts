// Finds Stan files, and replaces a file's text atomically.
import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { runFileAction } from "../../io/run/files.js";
import { StantsError } from "../../support/errors.js";

/**
 * `path` itself if it is a file, or else the Stan files below it. Symbolic links, hidden directories and node_modules
 * are skipped.
 */
export function findStanFiles(path: string): string[] {
  if (!runFileAction(`read ${path}`, () => fs.statSync(path)).isDirectory()) return [path];
  const entries = runFileAction(`read ${path}`, () => fs.readdirSync(path, { withFileTypes: true }));
  return entries
    .flatMap((entry) => {
      if (entry.isDirectory())
        return /^(\.|node_modules$)/.test(entry.name) ? [] : findStanFiles(join(path, entry.name));
      return entry.isFile() && /\.stan(functions)?$/.test(entry.name) ? join(path, entry.name) : [];
    })
    .sort();
}

/** The text of a file that will be rewritten. Throws on invalid UTF-8, since decoding would lose those bytes. */
export function readStrictUtf8(path: string): string {
  const bytes = runFileAction(`read ${path}`, () => fs.readFileSync(path));
  if (isUtf8(bytes)) return runFileAction(`read ${path}`, () => bytes.toString());
  throw new StantsError(`Cannot format ${path}: it is not UTF-8. Save it as UTF-8 first.`);
}

/** Writes a temporary file in the same directory, and renames it. Symbolic links and permissions are preserved. */
export function replaceText(path: string, originalText: string, newText: string): void {
  runFileAction(`write ${path}`, () => {
    const target = fs.realpathSync(path);
    const stats = fs.statSync(target);
    if (!stats.isFile()) throw new StantsError(`Cannot write ${path}: it is not a regular file. Use --print.`);
    fs.accessSync(target, fs.constants.W_OK);
    const temporaryPath = join(dirname(target), `.stants-${randomUUID()}`);
    try {
      fs.writeFileSync(temporaryPath, newText, { flag: "wx", mode: stats.mode, flush: true });
      if (process.getuid?.() === 0) fs.chownSync(temporaryPath, stats.uid, stats.gid);
      fs.chmodSync(temporaryPath, stats.mode);
      if (readStrictUtf8(target) !== originalText)
        throw new StantsError(`Cannot write ${path}: it has just been changed.`);
      fs.renameSync(temporaryPath, target);
    } finally {
      fs.rmSync(temporaryPath, { force: true });
    }
  });
}
