// Runs a CommonJS bundle with V8's bytecode from earlier runs.
//
// Node's own compile cache is written before a module runs, so it has no function bodies, and compiling those takes a
// fifth of a short command's time. This cache is written afterwards. It is beside the bundle, so that it has the same
// protection from other users.
//
// An `import` of a built-in module would initialize all its lazy exports.
const { readFileSync, mkdirSync, accessSync, constants } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { dirname, join } = process.getBuiltinModule("node:path");
const { Script } = process.getBuiltinModule("node:vm");
const { crc32 } = process.getBuiltinModule("node:zlib");

/** A cache file has the CRC-32 of its bytecode, the CPU time in milliseconds of the run that wrote it, and the bytecode. */
const HEADER_BYTES = 8;
/** A run that takes this many times as long has probably compiled more functions, so it replaces the cache. */
const REFRESH_FACTOR = 2;
/** In a longer run, V8 discards the bytecode of functions that have not run recently. */
const MAX_CPU_TIME_MS = 10_000;

function readCache(path: string): { bytecode: Buffer; cpuTimeMs: number } | undefined {
  try {
    const bytes = readFileSync(path);
    const bytecode = bytes.subarray(HEADER_BYTES);
    // V8 checks only the header, and crashes on damaged bytecode.
    return crc32(bytecode) === bytes.readUInt32LE(0) ? { bytecode, cpuTimeMs: bytes.readUInt32LE(4) } : undefined;
  } catch {
    return undefined;
  }
}

async function writeCache(path: string, createBytecode: () => Buffer, cpuTimeMs: number): Promise<void> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    const [header, bytecode] = [Buffer.alloc(HEADER_BYTES), createBytecode()];
    header.writeUInt32LE(crc32(bytecode), 0);
    header.writeUInt32LE(cpuTimeMs, 4);
    (await import("./atomic-write.js")).writeFileAtomically(path, Buffer.concat([header, bytecode]));
  } catch {
    // The package may be read-only, and the cache only saves time.
  }
}

/**
 * Evaluates the bundle `fileName`, which is in this module's directory. It is a function of `module`, `require` and
 * `import.meta`, in ASCII. Runs with
 * the same `cacheKey` share a cache, so it must identify the bundle's contents. Call `saveCache` after a typical run.
 */
export function loadCachedScript<Exports>(
  fileName: string,
  cacheKey: string,
): { exports: Exports; saveCache: () => Promise<void> } {
  const filename = join(import.meta.dirname, fileName);
  const cachePath = join(import.meta.dirname, ".cache", `${cacheKey}-${process.version}-${process.arch}`);
  const isEnabled = !process.env.NODE_DISABLE_COMPILE_CACHE;
  const cache = isEnabled ? readCache(cachePath) : undefined;
  const source = readFileSync(filename, "latin1");
  const script = new Script(source, { filename, cachedData: cache?.bytecode });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(filename), import.meta);
  const minCpuTimeMs = cache && !script.cachedDataRejected ? REFRESH_FACTOR * cache.cpuTimeMs : 0;
  const saveCache = async (): Promise<void> => {
    const cpuTimeMs = Math.ceil(process.threadCpuUsage().user / 1000);
    if (isEnabled && cpuTimeMs > minCpuTimeMs && cpuTimeMs < MAX_CPU_TIME_MS)
      await writeCache(cachePath, () => script.createCachedData(), cpuTimeMs);
  };
  return { exports: module.exports, saveCache };
}
