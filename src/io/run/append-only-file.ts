// A file that a chain extends, with the length and checksum by which a checkpoint identifies its contents.
import { closeSync, constants, openSync, rmSync, statSync, truncateSync, writeSync } from "node:fs";
import { crc32 } from "node:zlib";
import { StorageError } from "../../support/errors.js";
import type { FilePrefix } from "./checkpoint-schema.js";
import { syncFile } from "./durable-files.js";
import { computeChecksum, runFileAction } from "./files.js";

/** Runs `action`, which writes `path`, and rethrows its failure as a `StorageError`. */
export function runStorageAction(path: string, action: () => void): void {
  try {
    runFileAction(`write ${path}`, action);
  } catch (error) {
    throw new StorageError((error as Error).message);
  }
}

const getFileSize = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export const startsWithPrefix = (path: string, { byteCount, checksum }: FilePrefix): boolean =>
  byteCount === 0 || (getFileSize(path) >= byteCount && computeChecksum(path, byteCount) === checksum);

/** Writes at explicit offsets, so that two processes that run one chain write the same bytes at the same offsets. */
export class AppendOnlyFile {
  /** Truncates the file to `prefix`. */
  constructor(
    private readonly path: string,
    public prefix: FilePrefix = { byteCount: 0, checksum: 0 },
  ) {
    const { byteCount } = prefix;
    if (getFileSize(path) > byteCount)
      runStorageAction(path, () => (byteCount > 0 ? truncateSync(path, byteCount) : rmSync(path)));
  }

  append(bytes: Buffer): void {
    const { byteCount, checksum } = this.prefix;
    runStorageAction(this.path, () => {
      const file = openSync(this.path, constants.O_WRONLY | constants.O_CREAT);
      try {
        for (let writtenCount = 0; writtenCount < bytes.length;)
          writtenCount += writeSync(file, bytes, writtenCount, bytes.length - writtenCount, byteCount + writtenCount);
      } finally {
        closeSync(file);
      }
    });
    this.prefix = { byteCount: byteCount + bytes.length, checksum: crc32(bytes, checksum) };
  }

  sync(): void {
    if (this.prefix.byteCount > 0) runStorageAction(this.path, () => syncFile(this.path));
  }
}
