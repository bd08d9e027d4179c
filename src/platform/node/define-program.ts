// `defineProgram` in Node, where a module can get code that is specialized on its data from the installed package.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { selectSpecializedValues } from "../../abi/embedded-program.js";
import type { CodeLinker } from "../../compiler/link-program.js";
import {
  defineProgram as defineModuleProgram,
  type ModuleSource,
  type ProgramDefinition,
} from "../../runtime/define-program.js";
import type { Program, Values } from "../../runtime/model.js";
import { StantsError } from "../../support/errors.js";
import type * as ModuleLinker from "./module-linker.js";

const LINKER_ENTRY = "./module-linker.js";

/** Undefined in a user's bundle, which has no such file beside it, and has no `import.meta.url` if it is CommonJS. */
function loadModuleLinker(): typeof ModuleLinker | undefined {
  const { url } = import.meta;
  return url?.startsWith("file:") && existsSync(new URL(LINKER_ENTRY, url))
    ? createRequire(url)(LINKER_ENTRY)
    : undefined;
}

/**
 * Whether the module should run its own code instead: the installed compiler cannot compile the source, or the process
 * may not generate code from strings, or its module loader cannot require an ES module.
 */
const isCompilerUnavailable = (error: unknown): boolean =>
  error instanceof StantsError ||
  error instanceof EvalError ||
  (error as NodeJS.ErrnoException).code === "ERR_REQUIRE_ESM";

/** A module passes its source through this function, which is empty in a browser. */
export const embedSource = (source: ModuleSource): ModuleSource => source;

export function defineProgram<Data = Values, Name extends string = string, Library extends object = object>(
  definition: ProgramDefinition<Library>,
): Program<Data, Name> {
  let linker: CodeLinker | undefined;
  return defineModuleProgram(definition, (data, useWasm, variantValues) => {
    const { source, build } = definition;
    if (!source) return undefined;
    const values = selectSpecializedValues(source, data);
    // The general code is the variant for no values, unless it is the reference form.
    const ownValues = variantValues ?? (build && {});
    if (ownValues && Object.keys(ownValues).length === Object.keys(values).length) return undefined;
    try {
      linker ??= loadModuleLinker()?.createModuleLinker(source);
      return linker?.loadModelCode(values, useWasm);
    } catch (error) {
      if (isCompilerUnavailable(error)) return undefined;
      throw error;
    }
  });
}
