// A program's generated code, loaded and ready to be bound to data.
import type { HierarchyForm } from "../abi/hierarchy.js";
import type { Entries, Host } from "./host.js";
import type { CodeText } from "./model.js";

/** `code` and `referenceCode` are JavaScript for workers, equivalent to `build` and `buildReference`. */
export interface ModelCode extends CodeText {
  readonly build: (host: Host, library: never) => Entries;
  /** Undefined if `build` is itself the reference form. */
  readonly buildReference?: ModelCode["build"];
  /** Equivalent to `instrumentedForm.code`. */
  readonly buildInstrumented?: ModelCode["build"];
  /** Defined if `logDensity` is not among the entries, but is generated separately. */
  readonly loadDensityCode?: () => ModelCode;
  /** Returns undefined if the program has no site. The first call may generate the code. */
  readonly loadHierarchyCode?: () => HierarchyCode | undefined;
  /** The runtime functions that the code calls. */
  readonly library: object;
  readonly wasm: { readonly text: string; readonly module: WebAssembly.Module } | undefined;
}

export interface HierarchyCode {
  readonly form: HierarchyForm;
  /** Equivalent to `form.code`. */
  readonly build: ModelCode["build"];
}

/** Returns the reference form of `code`, which has no WebAssembly, or undefined if `code` is that form. */
export function getReferenceCode(code: ModelCode): ModelCode | undefined {
  const { buildReference, referenceCode, loadDensityCode, loadHierarchyCode, library } = code;
  if (!buildReference || !referenceCode) return undefined;
  return {
    build: buildReference,
    code: referenceCode,
    loadDensityCode: loadDensityCode && (() => getReferenceCode(loadDensityCode())!),
    loadHierarchyCode,
    library,
    wasm: undefined,
  };
}
