// Checking Stan text. Nothing here needs Node: includes come through `readFile`.
import { analyzeSource, type SourceOptions } from "../checker/index.js";
import type { Diagnostic } from "../parser/diagnostic.js";

/** A program's errors and warnings. It never throws. */
export const check = (source: string, options: SourceOptions = {}): Diagnostic[] =>
  analyzeSource(source, options).diagnostics;
