// The `stants` entry in a browser.
export * from "../compiler-exports.js";
export * from "./runtime.js";
export { check } from "../../compiler/check.js";
export { compile } from "../../compiler/compile.js";
export { compileFunctions } from "../../compiler/functions.js";
