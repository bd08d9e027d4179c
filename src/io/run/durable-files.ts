// Writes that survive a power cut. A file's contents and its directory entry are synced separately.
import { closeSync, fsyncSync, mkdirSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** Windows and some network file systems cannot sync a directory, and an unreadable one cannot be opened. */
const DIRECTORY_SYNC_UNSUPPORTED = new Set(["EINVAL", "ENOTSUP", "EISDIR", "EPERM", "EACCES"]);

function syncPath(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export const syncFile = (path: string): void => syncPath(path, "r+");

export function syncDirectory(path: string): void {
  try {
    syncPath(path, "r");
  } catch (error) {
    if (!DIRECTORY_SYNC_UNSUPPORTED.has((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** Creates `path` and its missing ancestors. Returns false if it already exists. */
export function createDirectory(path: string): boolean {
  const firstCreated = mkdirSync(path, { recursive: true });
  if (firstCreated === undefined) return false;
  for (let created = resolve(path); created !== dirname(created); created = dirname(created)) {
    syncDirectory(dirname(created));
    if (created === resolve(firstCreated)) break;
  }
  return true;
}

/** After an interruption at any point, the file has either its old contents or `contents`. It is certain to have `contents` once its directory has been synced. */
export function replaceFile(path: string, contents: string | Uint8Array): void {
  writeFileSync(`${path}.new`, contents, { flush: true });
  renameSync(`${path}.new`, path);
}
