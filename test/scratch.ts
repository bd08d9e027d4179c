import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

/**
 * Returns a directory that is removed after the test file, and a function that writes a file in it and returns its
 * path.
 */
export function createScratchDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "stants-test-"));
  afterAll(() => rmSync(directory, { recursive: true, force: true }));
  const write = (name: string, contents: string | Uint8Array): string => {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, contents);
    return path;
  };
  return { directory, write };
}
