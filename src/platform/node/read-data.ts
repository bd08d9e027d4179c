// Reads data files.
import { readFileSync, statSync } from "node:fs";
import { encodeCategories } from "../../io/data/categories.js";
import { mergeData } from "../../io/data/merge.js";
import { parseValues, type ParseDataOptions } from "../../io/data/parse.js";
import { runFileAction } from "../../io/run/files.js";
import { checkByteCount } from "../../runtime/data/limits.js";
import type { Values } from "../../runtime/model.js";

export const readDataBytes = (path: string): Uint8Array =>
  runFileAction(`read ${path}`, () => {
    checkByteCount(statSync(path).size, path);
    return readFileSync(path);
  });

/**
 * Reads files of CmdStan JSON, R dumps or CSV tables, and merges them as `mergeData` does. `Data` only asserts the
 * type, for a compiled module's `bind`, which checks the values.
 */
export async function readData<Data = Values>(
  path: string,
  ...rest: string[] | [...otherPaths: string[], options: Pick<ParseDataOptions, "categories" | "encoding">]
): Promise<Data> {
  const sources: Values[] = [];
  const last = rest.at(-1);
  const hasOptions = typeof last === "object" && !(last instanceof URL);
  const { categories, encoding } = hasOptions ? last : {};
  for (const source of [path, ...(hasOptions ? rest.slice(0, -1) : rest)] as string[])
    sources.push(await parseValues(readDataBytes(source), { source, categories, encoding }));
  return encodeCategories(sources.length === 1 ? sources[0] : mergeData(...sources), categories) as Data;
}
