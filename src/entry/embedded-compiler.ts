// What a built model or a compiled module loads when its code is not cached.
export { createEmbeddedGenerator } from "../compiler/embedded-compiler.js";
