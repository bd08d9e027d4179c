// Exposes the functions of programs whose files are on disk.
import { compileFunctions as compileFunctionsText, type CompileFunctionsOptions } from "../../compiler/functions.js";
import { readText } from "../../io/run/files.js";
import type { ExposedFunctions, StanFunctions } from "../../runtime/expose-functions.js";
import { addFileReader } from "./check.js";

/** Throws a `CompileError` if the program has errors. */
export const compileFunctions = <Functions = StanFunctions>(
  source: string,
  options: CompileFunctionsOptions = {},
): Promise<ExposedFunctions<Functions>> => compileFunctionsText(source, addFileReader(options));

export async function compileFunctionsFile<Functions = StanFunctions>(
  path: string,
  options: Omit<CompileFunctionsOptions, "path"> = {},
): Promise<ExposedFunctions<Functions>> {
  return compileFunctions(readText(path), { ...options, path });
}
