import { closeSync, existsSync, fsyncSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { StantsError } from "../../support/errors.js";
import { createDirectory } from "./durable-files.js";
import { runFileAction } from "./files.js";

/** `flag` is the one that named `path`. */
export function requireNewFile(path: string | undefined, flag: string): void {
  if (path && existsSync(path))
    throw new StantsError(
      `${path} exists, and stants never replaces results. Move it, or choose another name with ${flag}.`,
    );
}

/** Throws if `path` exists. A file that cannot be written completely is removed. */
export function writeNewFile(path: string, chunks: Iterable<string>): void {
  runFileAction(`write ${path}`, () => {
    createDirectory(dirname(path));
    const file = openSync(path, "wx");
    try {
      for (const chunk of chunks) writeFileSync(file, chunk);
      fsyncSync(file);
    } catch (error) {
      rmSync(path);
      throw error;
    } finally {
      closeSync(file);
    }
  });
}
