import { randomUUID } from "node:crypto";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Concurrent readers see the previous file or the whole new one. The umask applies to `mode`. */
export function writeFileAtomically(path: string, contents: Uint8Array | string, mode?: number): void {
  const temporaryPath = join(dirname(path), `.stants-${randomUUID()}`);
  try {
    writeFileSync(temporaryPath, contents, { flag: "wx", mode });
    renameSync(temporaryPath, path);
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}
