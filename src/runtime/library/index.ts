// The `stants/library` entry: every function that generated code may call.
export { mulStrongZero } from "./mul-strong-zero.js";
export { computePower } from "./power.js";
export * from "./primitives/index.js";
export * from "./random/index.js";
export * from "../../math/special/index.js";
