// CmdStan's rules for the names of the files of several chains.
import { existsSync } from "node:fs";
import { extname } from "node:path";
import { UsageError } from "../options.js";
import { isStream } from "./output-files.js";

export interface FileNaming {
  /** The number of chains or paths. */
  readonly count?: number;
  /** Follows the stem, before the chain's number. */
  readonly tag?: string;
  /** It replaces the name's own extension, except that ".csv" is added only to a name without one. */
  readonly extension?: string;
}

/** `text` is a comma-separated list of `count` names, or one name to which the numbers from `firstId` are added. */
export function listChainPaths(
  text: string,
  firstId: number,
  { count = 1, tag = "", extension = ".csv" }: FileNaming = {},
): string[] {
  const formatPath = (path: string, suffix: string): string => {
    if (isStream(path)) return path;
    const ownExtension = extname(path);
    const stem = path.slice(0, path.length - ownExtension.length);
    return stem + tag + suffix + (extension === ".csv" || extension === "" ? ownExtension || extension : extension);
  };
  // A client's temporary directory may have a comma in its name.
  const paths = count === 1 ? [text] : text.split(",");
  if (paths.length === count) return paths.map((path) => formatPath(path, ""));
  if (paths.length > 1) throw new UsageError(`${text} lists ${paths.length} files, where ${count} would be used.`);
  return Array.from({ length: count }, (_, index) => formatPath(text, `_${firstId + index}`));
}

/** A file for each chain, or else `text` alone: it applies to all chains unless the first chain has its own file. */
export function listInputPaths(text: string, firstId: number, count: number): string[] {
  const paths = listChainPaths(text, firstId, { count, extension: "" });
  return text.includes(",") || existsSync(paths[0]) ? paths : [text];
}
