// What a compiled module loads, by this file's name, for data that it has no specialized code for.
export { createModuleLinker } from "../platform/node/module-linker.js";
