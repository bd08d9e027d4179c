// What a compiled module calls to export its program.
import { ABI_VERSION } from "../abi/version.js";
import { BoundModel } from "./bound-model.js";
import type { ModelCode } from "./model-code.js";
import { readNumbers } from "./data/read-numbers.js";
import { completeData } from "./data/complete.js";
import type { DataBlock } from "../abi/data-block.js";
import type { ControlVariables, EmbeddedProgram, SpecializedValues } from "../abi/embedded-program.js";
import type { HierarchyForm } from "../abi/hierarchy.js";
import { StantsError } from "../support/errors.js";
import type { Entries, Host } from "./host.js";
import { loadWasm } from "./wasm-loader.js";
import type { CodeText, Program, Values } from "./model.js";

export type ModuleSource = EmbeddedProgram & ControlVariables;

type Build<Library> = (host: Host, library: Library) => Entries;

/** The forms of a program that run. Workers run `code`, which is self-contained JavaScript equivalent to `build`. */
export interface CompiledForms<Library> extends Partial<Omit<CodeText, "referenceCode">> {
  /** The optimised form. If it is undefined, the reference form runs, and `wasmText` is of that. */
  readonly build?: Build<Library>;
  /** The instrumented form, whose `library` also has the markers. */
  readonly buildInstrumented?: Build<never>;
  readonly hierarchyForm?: HierarchyForm;
  /** Equivalent to `hierarchyForm.code`. */
  readonly buildHierarchy?: Build<Library>;
  /** The WebAssembly module, in the text encoding that `compileWasmText` reads. */
  readonly wasmText?: string;
}

/** Code that is valid only for data that have `values`. */
export interface Variant<Library> extends CompiledForms<Library> {
  readonly values: SpecializedValues;
}

/** Its own forms are the general code, which is valid for any data. */
export interface ProgramDefinition<Library> extends CompiledForms<Library> {
  /** The `ABI_VERSION` of the compiler that generated the module. */
  readonly abiVersion: number;
  /** The reference form, as a function and as text. */
  readonly buildReference?: Build<Library>;
  readonly referenceCode?: string;
  /** Those with more `values` come first. */
  readonly variants?: readonly Variant<Library>[];
  /** The result of `embedSource`. */
  readonly source?: ModuleSource | void;
  readonly library: Library;
  readonly dataBlock: DataBlock;
}

/** `getCode` is called in `bind`, with the completed data. */
export function createProgram<Data, Name extends string>(
  dataBlock: DataBlock,
  getCode: (data: Values, useWasm: boolean, specialize: boolean) => ModelCode,
): Program<Data, Name> {
  return {
    dataBlock,
    bind(input, options = {}) {
      const data = completeData(dataBlock, input);
      const code = getCode(data, options.kernels !== false, options.specialize !== false);
      return new BoundModel(code, (path, isInt) => readNumbers(data, path, isInt), options);
    },
  };
}

/** Returns undefined to run the module's own code: the variant for `variantValues`, or else the general code. */
type Specializer = (data: Values, useWasm: boolean, variantValues?: SpecializedValues) => ModelCode | undefined;

export function defineProgram<Data = Values, Name extends string = string, Library extends object = object>(
  definition: ProgramDefinition<Library>,
  specializeCode?: Specializer,
): Program<Data, Name> {
  const { abiVersion, dataBlock, library, buildReference, referenceCode, variants = [] } = definition;
  if (abiVersion !== ABI_VERSION)
    throw new StantsError(
      `This module was compiled by another version of stants (module ABI version: ${abiVersion ?? "none"}, runtime ABI version: ${ABI_VERSION}). Compile its Stan program again with \`stants compile\`.`,
    );
  const wasmModules = new Map<object, ModelCode["wasm"]>();
  return createProgram(dataBlock, (data, useWasm, specialize) => {
    const variant = variants.find(
      ({ values }) => specialize && Object.keys(values).every((name) => data[name] === values[name]),
    );
    const specialized = specialize && specializeCode?.(data, useWasm, variant?.values);
    if (specialized) return specialized;
    const forms = variant ?? definition;
    if (useWasm && !wasmModules.has(forms)) wasmModules.set(forms, loadWasm(forms.wasmText));
    return {
      ...forms,
      ...(forms.build
        ? { build: forms.build, code: forms.code!, buildReference, referenceCode }
        : { build: buildReference!, code: referenceCode!, buildReference: undefined, referenceCode: undefined }),
      library,
      loadHierarchyCode: () => forms.hierarchyForm && { form: forms.hierarchyForm, build: forms.buildHierarchy! },
      wasm: useWasm ? wasmModules.get(forms) : undefined,
    };
  });
}
