// The `stants/runtime` entry in a browser.
export * from "../runtime-exports.js";
export { defineProgram } from "../../runtime/define-program.js";
export { embedSource } from "../../platform/browser/embed-source.js";
export { sample } from "../../platform/browser/sample.js";
