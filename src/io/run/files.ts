// File access that reports failures as `StantsError`s.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { crc32 } from "node:zlib";
import { StantsError } from "../../support/errors.js";

export const describeSystemError = ({ errno = 0, message }: NodeJS.ErrnoException): string =>
  getSystemErrorMap().get(errno)?.[1] ?? message;

/** Runs `action`, and rethrows an operating-system error as "Cannot `description`: reason". */
export function runFileAction<T>(description: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const { errno, code } = error as NodeJS.ErrnoException;
    if (code === "ERR_STRING_TOO_LONG" || code === "ERR_FS_FILE_TOO_LARGE")
      throw new StantsError(`Cannot ${description}: it is over the limit of 512 MB.`);
    if (errno === undefined) throw error;
    throw new StantsError(`Cannot ${description}: ${describeSystemError(error as Error)}.`);
  }
}

/** A UTF-8 file's text, without its byte-order mark. */
export const readText = (path: string): string =>
  runFileAction(`read ${path}`, () => new TextDecoder().decode(readFileSync(path)));

const CHUNK_BYTES = 1 << 20;

/** The first `maxByteCount` bytes of a file, in chunks. Each is valid until the next is read. */
export function* readChunks(path: string, maxByteCount = Infinity): Generator<Uint8Array> {
  const file = runFileAction(`read ${path}`, () => openSync(path, "r"));
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let remaining = maxByteCount; remaining > 0;) {
      const size = runFileAction(`read ${path}`, () =>
        readSync(file, chunk, 0, Math.min(CHUNK_BYTES, remaining), null),
      );
      if (size === 0) return;
      remaining -= size;
      yield chunk.subarray(0, size);
    }
  } finally {
    closeSync(file);
  }
}

/** The CRC-32 of the first `maxByteCount` bytes of a file. */
export const computeChecksum = (path: string, maxByteCount?: number): number =>
  readChunks(path, maxByteCount).reduce((checksum, chunk) => crc32(chunk, checksum), 0);

/** A file's lines with their endings, read a chunk at a time. */
export function* readLines(path: string): Generator<string> {
  const decoder = new TextDecoder();
  let text = "";
  for (const chunk of readChunks(path)) {
    text += decoder.decode(chunk, { stream: true });
    let start = 0;
    for (let end; (end = text.indexOf("\n", start) + 1) > 0; start = end) yield text.slice(start, end);
    text = text.slice(start);
  }
  if (text !== "") yield text;
}
