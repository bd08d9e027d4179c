// A lock file that keeps two processes from running the chains of one run directory at once.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { StantsError } from "../../support/errors.js";
import { runFileAction } from "./files.js";
import { getLockPath } from "./paths.js";

/**
 * The id of the process that owns the lock, if it is running. An owner on another host counts as dead, because
 * schedulers restart killed jobs on other hosts.
 */
function findLiveLockOwner(path: string): number | undefined {
  try {
    const { host, pid } = JSON.parse(readFileSync(path, "utf8"));
    if (host !== hostname() || pid === process.pid) return undefined;
    // Signal 0 only tests whether the process exists.
    process.kill(pid, 0);
    return pid;
  } catch {
    return undefined;
  }
}

export function acquireLock(directory: string): void {
  const path = getLockPath(directory);
  const text = JSON.stringify({ host: hostname(), pid: process.pid });
  runFileAction(`write ${path}`, () => writeFileSync(path, text, { flag: "wx" }));
}

export function releaseLock(directory: string): void {
  runFileAction(`remove ${getLockPath(directory)}`, () => rmSync(getLockPath(directory), { force: true }));
}

/** Replaces a stale lock. Throws if its owner is still running. */
export function reacquireLock(directory: string): void {
  const path = getLockPath(directory);
  const pid = findLiveLockOwner(path);
  if (pid !== undefined)
    throw new StantsError(
      `The run in ${directory} is still going, as process ${pid}. If that is not so, delete ${path}.`,
    );
  releaseLock(directory);
  acquireLock(directory);
}
