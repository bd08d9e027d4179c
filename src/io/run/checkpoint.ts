// A chain's checkpoint on disk, from which `resume` continues. It only saves time: without it, the chain is run again
// from its seed, and makes the same draws. The file is a `SavedChain` in V8's serialization, followed by its CRC-32.
import { readFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { CHECKPOINT_REVISION, SAVED_CHAIN_SCHEMA, type SavedChain } from "./checkpoint-schema.js";
import { replaceFile } from "./durable-files.js";

const CHECKSUM_BYTES = 4;

export function saveChain(path: string, saved: Omit<SavedChain, "revision">): void {
  const payload = serialize({ ...saved, revision: CHECKPOINT_REVISION });
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(payload));
  replaceFile(path, Buffer.concat([payload, checksum]));
}

function readPayload(path: string): unknown {
  try {
    const bytes = readFileSync(path);
    const payload = bytes.subarray(0, -CHECKSUM_BYTES);
    return crc32(payload) === bytes.readUInt32LE(payload.length) ? deserialize(payload) : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if the file is missing, corrupt, invalid, of another revision, or not of the `expected` chain. */
export function loadChain(
  path: string,
  expected: { readonly seed: number; readonly chain: number; readonly dimension: number },
): SavedChain | undefined {
  const saved = readPayload(path) as SavedChain;
  const isValid =
    SAVED_CHAIN_SCHEMA.matches(saved, expected.dimension) &&
    saved.revision === CHECKPOINT_REVISION &&
    saved.seed === expected.seed &&
    saved.checkpoint.statistics.chain === expected.chain;
  return isValid ? saved : undefined;
}
