// The files that a run writes. A rerun replaces earlier results of Stan's, and no other file. A new file is written in
// place, so that it can be watched. One that replaces a result is written beside it, and is moved when the run ends, so
// a run that fails leaves the earlier result intact.
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { syncDirectory, syncFile } from "../../io/run/durable-files.js";
import { readChunks, runFileAction } from "../../io/run/files.js";
import { StantsError } from "../../support/errors.js";

/** Match the start of each kind of file that CmdStan and stants write. */
const RESULT_PATTERNS = [
  /^(# generator = stants\s+)?# stan_version_major\b/,
  /^\s*\{\s*"stepsize"\s*:[^,]*,\s*"metric_type"/,
  /^\s*\{\s*"(stan_major_version|lp_mode)"\s*:/,
  /^\s*\{\s*"0"\s*:\s*\{\s*"iter"/,
  /^name,thread_id,total_time,/,
];
const RESULT_PREFIX_BYTES = 256;

const getStatus = (path: string): Stats | undefined =>
  runFileAction(`use ${path}`, () => statSync(path, { throwIfNoEntry: false }));

/** True for a device or a pipe, such as /dev/null. */
export function isStream(path: string): boolean {
  const status = getStatus(path);
  return status !== undefined && !status.isFile() && !status.isDirectory();
}

const hasContents = (path: string): boolean => !isStream(path) && Boolean(getStatus(path)?.size);

const resolveRealPath = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));

export function isReplaceable(path: string): boolean {
  if (getStatus(path)?.isDirectory()) return false;
  if (!hasContents(path)) return true;
  const [prefix] = readChunks(path, RESULT_PREFIX_BYTES);
  return RESULT_PATTERNS.some((pattern) => pattern.test(new TextDecoder().decode(prefix)));
}

const createConflictError = (path: string, reason: string): StantsError =>
  new StantsError(`${path} ${reason}. Choose another name with "output file=NAME".`);

function requireReplaceable(path: string): void {
  if (!isReplaceable(path))
    throw createConflictError(path, "exists, and is not a result of Stan's, so it is not replaced");
}

export class OutputFiles {
  /** The suffix of this run's staged files, and of its staging directory. */
  readonly stagingSuffix = `.unfinished-${Math.random().toString(16).slice(2, 10)}`;
  private readonly usedPaths = new Set<string>();
  private readonly stagedPaths = new Map<string, string>();

  /** Throws unless the run may write every one of `outputs`. None may be among the `inputs` of this or an earlier call. */
  reserve(outputs: readonly string[], inputs: readonly string[] = []): void {
    for (const path of inputs) if (!isStream(path)) this.usedPaths.add(resolveRealPath(path));
    for (const path of outputs.filter((output) => !isStream(output))) {
      if (this.usedPaths.has(resolveRealPath(path)))
        throw createConflictError(path, "would be written, but this run has another use for it");
      requireReplaceable(path);
      this.usedPaths.add(resolveRealPath(path));
    }
  }

  /** Returns the path at which to write the contents of `path`. */
  prepareWrite(path: string): string {
    runFileAction(`write ${path}`, () => mkdirSync(dirname(path), { recursive: true }));
    if (!hasContents(path)) return path;
    const stagedPath = resolveRealPath(path) + this.stagingSuffix;
    this.stage(path, stagedPath);
    return stagedPath;
  }

  /** Makes `commit` move `stagedPath` to `path`. */
  stage(path: string, stagedPath: string): void {
    this.stagedPaths.set(path, stagedPath);
  }

  /** `write` gets the path to write at. If it throws, the incomplete file is removed. */
  writeFile(path: string, write: (targetPath: string) => void): void {
    const targetPath = this.prepareWrite(path);
    try {
      runFileAction(`write ${path}`, () => write(targetPath));
    } catch (error) {
      if (!isStream(targetPath)) rmSync(targetPath, { force: true });
      throw error;
    }
  }

  writeText(path: string, text: string): void {
    this.writeChunks(path, [text]);
  }

  writeChunks(path: string, chunks: Iterable<string>): void {
    this.writeFile(path, (targetPath) => {
      const file = openSync(targetPath, "w");
      try {
        for (const chunk of chunks) writeFileSync(file, chunk);
      } finally {
        closeSync(file);
      }
    });
  }

  /** The staged files that have not been moved. */
  listStagedPaths(): string[] {
    return [...this.stagedPaths.values()].filter((path) => existsSync(path));
  }

  /** If a staged file is missing, as for a failed chain, its path is removed so that it is not mistaken for this run's. */
  commit(): void {
    for (const path of this.stagedPaths.keys()) requireReplaceable(path);
    for (const [path, stagedPath] of this.stagedPaths)
      runFileAction(`move ${stagedPath} to ${path}`, () => {
        mkdirSync(dirname(path), { recursive: true });
        const realPath = resolveRealPath(path);
        if (existsSync(stagedPath)) {
          syncFile(stagedPath);
          renameSync(stagedPath, realPath);
        } else rmSync(realPath, { force: true });
        syncDirectory(dirname(realPath));
      });
    this.stagedPaths.clear();
  }
}
