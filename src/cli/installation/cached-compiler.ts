// A built model's program. Each chain is its own process, so its code comes from the cache.
import type { EmbeddedProgram } from "../../abi/embedded-program.js";
import { linkProgram } from "../../compiler/link-program.js";
import { createCachedGenerator } from "../../platform/node/cached-generator.js";
import type { LoadedProgram } from "../load-model.js";
import { openCodeCache } from "./cache.js";

export const loadEmbeddedProgram = (program: EmbeddedProgram): LoadedProgram => ({
  ...linkProgram(
    createCachedGenerator({ ...program, includePathsOnly: true }, openCodeCache(), "./embedded-compiler.js"),
  ),
  sources: new Map(program.sources),
});
