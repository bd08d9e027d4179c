// Evaluates the source text of generated code, and links it to the whole library.
import type { ModelCode } from "./model-code.js";
import type { BindOptions, CodeText, Model, SerializedModel } from "./model.js";
import { bindSerializedModel } from "./deserialize.js";
import { getWholeLibrary } from "./whole-library.js";

export function evaluateBuildFunction(code: string): ModelCode["build"] {
  return new Function(`"use strict"; return ${code}`)();
}

export function loadJavaScript({ code, referenceCode, instrumentedForm }: CodeText): Omit<ModelCode, "wasm"> {
  const buildReference = referenceCode ? evaluateBuildFunction(referenceCode) : undefined;
  const buildInstrumented = instrumentedForm && evaluateBuildFunction(instrumentedForm.code);
  const build = evaluateBuildFunction(code);
  return {
    build,
    buildReference,
    buildInstrumented,
    code,
    referenceCode,
    instrumentedForm,
    library: getWholeLibrary(),
  };
}

export function deserializeModel(serialized: SerializedModel, options?: Pick<BindOptions, "print">): Model {
  const buildHierarchy = serialized.hierarchyForm && evaluateBuildFunction(serialized.hierarchyForm.code);
  return bindSerializedModel({ ...loadJavaScript(serialized), buildHierarchy }, serialized, options);
}
