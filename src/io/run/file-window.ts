// Buffered random access to the bytes of a large file.
import { closeSync, openSync, readSync } from "node:fs";
import { runFileAction } from "./files.js";

const MIN_READ_BYTES = 1 << 16;

export class FileWindow {
  bytes = Buffer.alloc(0);
  /** The file offset of `bytes[0]`. */
  position = 0;
  private buffer = this.bytes;
  private readonly file: number;

  constructor(private readonly path: string) {
    this.file = runFileAction(`read ${path}`, () => openSync(path, "r"));
  }

  /** Loads the file from `start` up to `end`, or to its end, into `bytes`. Returns the index of `start` in `bytes`. */
  loadRange(start: number, end: number): number {
    if (start < this.position || end > this.position + this.bytes.length) {
      const byteCount = Math.max(end - start, MIN_READ_BYTES);
      if (this.buffer.length < byteCount) this.buffer = Buffer.allocUnsafe(2 * byteCount);
      const size = runFileAction(`read ${this.path}`, () => readSync(this.file, this.buffer, 0, byteCount, start));
      this.bytes = this.buffer.subarray(0, size);
      this.position = start;
    }
    return start - this.position;
  }

  /** Visits each line while `bytes` holds it, from `start` up to its line feed at `end`, or to the end of the file. */
  forEachLine(visit: (start: number, end: number) => void): void {
    for (let nextOffset = 0, chunkLength = MIN_READ_BYTES; ;) {
      let start = this.loadRange(nextOffset, nextOffset + chunkLength);
      const { bytes } = this;
      const isLast = bytes.length - start < chunkLength;
      for (let end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) visit(start, end);
      if (isLast) return start < bytes.length ? visit(start, bytes.length) : undefined;
      // The incomplete line at the end of a chunk is read again, so keep it at most an eighth of the chunk.
      chunkLength = Math.max(chunkLength, 8 * (bytes.length - start));
      nextOffset = this.position + start;
    }
  }

  close(): void {
    closeSync(this.file);
  }
}
