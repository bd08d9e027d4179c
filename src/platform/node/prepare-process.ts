import { enableCompileCache, registerHooks } from "node:module";
import { join } from "node:path";
import { adaptToAddressSpaceLimit } from "./address-space.js";

const BUNDLE_URL = new URL(".", import.meta.url).href;

/**
 * The bundle's chunks are ES modules in one directory. Node's resolver would query the file system for each of their
 * imports, which takes a fifth of the time from start-up to a cached model's first draw.
 */
function registerChunkResolver(): void {
  registerHooks({
    resolve: (specifier, context, nextResolve) =>
      context.parentURL?.startsWith(BUNDLE_URL) && /^\.\/[\w-]+\.js$/.test(specifier)
        ? { url: BUNDLE_URL + specifier.slice(2), format: "module", shortCircuit: true }
        : nextResolve(specifier, context),
  });
}

/** An executable entry calls it before it imports its main module. */
export function prepareProcess(): void {
  // First, since it may set a V8 flag, and the compile cache is keyed by the flags.
  adaptToAddressSpaceLimit();
  // Parsing the bundle takes a tenth of a short command's time. The cache is stored beside the bundle, so that it has
  // the same protection from other users.
  enableCompileCache(join(import.meta.dirname, ".cache"));
  registerChunkResolver();
}
