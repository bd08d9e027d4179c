// The `stants` entry in Node.
export * from "./compiler-exports.js";
export * from "./runtime.js";
export { check } from "../platform/node/check.js";
export type { ReadFitOptions } from "../io/run/reader.js";
export { readTunings } from "../platform/node/metric-file.js";
export { readFit } from "../platform/node/saved-run.js";
export { compile, compileFile, writeModule } from "../platform/node/compile.js";
export { compileFunctions, compileFunctionsFile } from "../platform/node/functions.js";
export type { ReportOptions } from "../report/content.js";
export { writeReport } from "../platform/node/write-report.js";
