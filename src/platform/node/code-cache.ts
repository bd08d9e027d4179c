// A cache of JSON values on disk, shared by the user's processes. It holds code that they run, so it is used only if
// no other user can write or read it. A failure of the cache is never an error: the value is then computed.
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { writeFileAtomically } from "./atomic-write.js";

const MAX_CACHE_BYTES = 100e6;
/** Bounds the time that a write spends on eviction. */
const MAX_ENTRY_COUNT = 1000;
/** An entry, or the temporary file of an interrupted write. */
const FILE_PATTERN = /^([\da-f]{64}|\.stants-.*)$/;

/** Returns undefined if `action` fails with an operating-system error. */
function tryFileAction<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).errno === undefined) throw error;
    return undefined;
  }
}

/** Undefined if the cache is disabled. */
export function getCacheDirectory(): string | undefined {
  const { STANTS_DISABLE_CODE_CACHE, XDG_CACHE_HOME = "" } = process.env;
  // Node's permission model may deny any access, with errors that are not the operating system's.
  if (STANTS_DISABLE_CODE_CACHE || process.permission) return undefined;
  return tryFileAction(() =>
    join(isAbsolute(XDG_CACHE_HOME) ? XDG_CACHE_HOME : join(homedir(), ".cache"), "stants", "code"),
  );
}

function createPrivateDirectory(directory: string): boolean {
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  const { uid, mode } = fs.statSync(directory);
  return uid === process.getuid?.() && (mode & 0o077) === 0;
}

/** A file is the checksum of its name and its JSON, a line feed, and the JSON. */
export class CodeCache {
  private readonly directory: string | undefined;

  /** `namespace` identifies the compiler, and is part of every key. */
  constructor(
    directory: string | undefined,
    private readonly namespace: string,
    private readonly maxBytes = MAX_CACHE_BYTES,
  ) {
    this.directory = directory && tryFileAction(() => createPrivateDirectory(directory)) ? directory : undefined;
  }

  /** Constant folding uses Node's math functions, so Node's version and architecture are part of the name. */
  private getName(key: unknown): string {
    return hash("sha256", JSON.stringify([this.namespace, process.version, process.arch, key]));
  }

  /** `key` is any JSON value. Undefined if the entry is absent or corrupt. */
  read<T>(key: unknown): T | undefined {
    if (!this.directory) return undefined;
    const name = this.getName(key);
    const path = join(this.directory, name);
    const [checksum, json] = tryFileAction(() => fs.readFileSync(path, "utf8"))?.split("\n", 2) ?? [];
    if (checksum !== hash("sha256", name + json)) return undefined;
    // Eviction takes the modification time for the time of last use.
    tryFileAction(() => fs.utimesSync(path, new Date(), new Date()));
    return JSON.parse(json);
  }

  /** Returns `value`. Processes that write one key at once write the same value, and the last rename wins. */
  write<T>(key: unknown, value: T): T {
    const { directory } = this;
    if (!directory) return value;
    const [name, json] = [this.getName(key), JSON.stringify(value)];
    if (json.length > this.maxBytes / 2) return value;
    tryFileAction(() => {
      writeFileAtomically(join(directory, name), `${hash("sha256", name + json)}\n${json}`, 0o600);
      this.evictEntries(directory);
    });
    return value;
  }

  getOrCompute<T>(key: unknown, compute: () => T): T {
    return this.read<T>(key) ?? this.write(key, compute());
  }

  /** Removes the least recently used files that exceed the limits. */
  private evictEntries(directory: string): void {
    const files = fs.readdirSync(directory).flatMap((name) => {
      const path = join(directory, name);
      const stats = FILE_PATTERN.test(name) && fs.statSync(path, { throwIfNoEntry: false });
      return stats ? [{ path, stats }] : [];
    });
    let byteCount = 0;
    for (const [index, { path, stats }] of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).entries())
      if ((byteCount += stats.size) > this.maxBytes || index >= MAX_ENTRY_COUNT) fs.rmSync(path, { force: true });
  }
}
