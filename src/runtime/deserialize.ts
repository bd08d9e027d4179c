// Binds a `SerializedModel`, as each worker does.
import { rebindModel } from "./bound-model.js";
import type { HierarchyCode, ModelCode } from "./model-code.js";
import { loadWasm } from "./wasm-loader.js";
import type { BindOptions, Model, SerializedModel } from "./model.js";

interface LoadedFunctions extends Pick<ModelCode, "build" | "buildReference" | "buildInstrumented" | "library"> {
  /** Equivalent to `hierarchyForm.code`. */
  readonly buildHierarchy?: ModelCode["build"];
}

/** The output of `transformed data` is not printed again. */
export function bindSerializedModel(
  { buildHierarchy, ...functions }: LoadedFunctions,
  { code, referenceCode, instrumentedForm, hierarchyForm, wasmText, data, seed, collapse }: SerializedModel,
  { print }: Pick<BindOptions, "print"> = {},
): Model {
  const hierarchyCode = hierarchyForm && { form: hierarchyForm, build: buildHierarchy! };
  const loadHierarchyCode = (): HierarchyCode | undefined => hierarchyCode;
  return rebindModel(
    { ...functions, code, referenceCode, instrumentedForm, loadHierarchyCode, wasm: loadWasm(wasmText) },
    data,
    { seed, collapse, print },
  );
}
