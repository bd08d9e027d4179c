// The `stants/runtime` entry: all that a compiled module needs to run. It imports no compiler.
export * from "./runtime-exports.js";
export { defineProgram, embedSource } from "../platform/node/define-program.js";
export { readData } from "../platform/node/read-data.js";
export { sample } from "../platform/node/sample.js";
