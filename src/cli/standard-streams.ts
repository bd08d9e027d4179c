// Write errors on standard output and standard error, which `console` ignores. The command always runs to its end, so
// that a run is saved and no source file is left unformatted.
import { fstatSync, writeFileSync } from "node:fs";
import { describeSystemError } from "../io/run/files.js";

/** Node writes each chunk to a file with one call, and drops the remainder of a short write as the disk fills. */
function retryShortWrites(stream: NodeJS.WriteStream & { fd: number }): void {
  if (!fstatSync(stream.fd).isFile()) return;
  stream._write = (chunk: Buffer, _encoding, callback) => {
    try {
      writeFileSync(stream.fd, chunk);
    } catch (error) {
      return callback(error as Error);
    }
    callback();
  };
}

/** A closed pipe is ignored. Any other error is reported once, and turns exit code 0 into 1. */
export function handleWriteErrors(): void {
  let hasFailed = false;
  const streams = { "standard output": process.stdout, "standard error": process.stderr };
  for (const [name, stream] of Object.entries(streams)) {
    retryShortWrites(stream);
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code === "EPIPE" || hasFailed) return;
      hasFailed = true;
      console.error(`Cannot write to ${name}: ${describeSystemError(error)}.`);
    });
  }
  process.on("exit", () => {
    if (hasFailed) process.exitCode ||= 1;
  });
}
