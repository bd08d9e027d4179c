// For one model, cmdstanr has the same text checked four times, under several names. The cache saves loading the front
// end again. A program with includes is not cached, since its result depends on other files.
import { openCodeCache } from "../cache.js";
import type { CheckedProgram } from "./analyze.js";
import { getProgramLabel, type StancOptions } from "./options.js";

/** Throws a `CompileError` if the program has errors. */
export async function checkProgram(source: string, options: StancOptions): Promise<CheckedProgram> {
  const cache = openCodeCache();
  const key = ["check", source, options["allow-undefined"], options["warn-pedantic"], options["warn-uninitialized"]];
  const cached = cache.read<CheckedProgram>(key);
  if (cached) {
    const path = getProgramLabel(options);
    return { ...cached, warnings: cached.warnings.map((warning) => ({ ...warning, path })) };
  }
  const checked = (await import("./analyze.js")).analyzeProgram(source, options);
  return checked.includes.length === 0 ? cache.write(key, checked) : checked;
}
