// Loading AssemblyScript takes several seconds, so each output lists its inputs, and is rebuilt only if one is newer.
import { existsSync, readFileSync, statSync } from "node:fs";

/** Returns the comment that begins an output. */
export const formatInputList = (paths: readonly string[]): string =>
  ["Written by the build, from:", "node_modules/assemblyscript/package.json", ...paths]
    .map((line) => `// ${line}\n`)
    .join("");

export function isCurrent(outputPath: string): boolean {
  const getModifiedTime = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN;
  if (!existsSync(outputPath)) return false;
  return readFileSync(outputPath, "utf8")
    .match(/(?<=^\/\/ )\S+$/gm)!
    .every((path) => getModifiedTime(path) < getModifiedTime(outputPath));
}
