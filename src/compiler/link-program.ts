// Makes a `Program` of generated text. It imports no stage of the compiler, so cached text runs without loading one.
import type { DataBlock } from "../abi/data-block.js";
import { selectSpecializedValues, type ControlVariables, type SpecializedValues } from "../abi/embedded-program.js";
import type { HierarchySite } from "../abi/hierarchy.js";
import { rebindModel } from "../runtime/bound-model.js";
import { createProgram } from "../runtime/define-program.js";
import { evaluateBuildFunction, loadJavaScript } from "../runtime/load-code.js";
import type { HierarchyCode, ModelCode } from "../runtime/model-code.js";
import type { CodeText, Program, Values } from "../runtime/model.js";
import { loadWasm } from "../runtime/wasm-loader.js";
import { locateNonFiniteTarget } from "./locate-non-finite-target.js";

/** Requests and their results are plain JSON. A result depends only on the program and the request. */
export type CodeRequest =
  | { readonly kind: "sampling" | "density" | "hierarchy"; readonly values: SpecializedValues }
  | { readonly kind: "finite-checks" };

export interface GeneratedCode extends CodeText {
  readonly wasmText?: string;
  /** Set for a hierarchy. If it is empty, so is `code`. */
  readonly sites?: readonly HierarchySite[];
}

export interface ProgramDescription extends ControlVariables {
  readonly dataBlock: DataBlock;
}

export interface CodeGenerator {
  readonly description: ProgramDescription;
  generateCode(request: CodeRequest): GeneratedCode;
}

type CodeLoader = (useWasm: boolean) => ModelCode;

function createCodeLoader({ wasmText, ...text }: GeneratedCode): CodeLoader {
  const code = loadJavaScript(text);
  let wasm: ModelCode["wasm"];
  return (useWasm) => ({ ...code, wasm: useWasm ? (wasm ??= loadWasm(wasmText)) : undefined });
}

/** Each request is made once, when its code is first needed. Sampling does not need that of `logDensity`. */
export class CodeLinker {
  private readonly loaders = new Map<string, CodeLoader>();
  private readonly hierarchies = new Map<string, HierarchyCode | undefined>();

  constructor(private readonly generateCode: CodeGenerator["generateCode"]) {}

  loadModelCode(values: SpecializedValues, useWasm: boolean): ModelCode {
    return {
      ...this.loadCode({ kind: "sampling", values }, useWasm),
      loadDensityCode: () => this.loadCode({ kind: "density", values }, useWasm),
      loadHierarchyCode: () => this.loadHierarchyCode(values),
    };
  }

  loadCode(request: CodeRequest, useWasm: boolean): ModelCode {
    const key = JSON.stringify(request);
    return this.loaders.getOrInsertComputed(key, () => createCodeLoader(this.generateCode(request)))(useWasm);
  }

  private loadHierarchyCode(values: SpecializedValues): HierarchyCode | undefined {
    return this.hierarchies.getOrInsertComputed(JSON.stringify(values), () => {
      const { sites = [], code, wasmText } = this.generateCode({ kind: "hierarchy", values });
      return sites.length > 0 ? { form: { sites, code, wasmText }, build: evaluateBuildFunction(code) } : undefined;
    });
  }
}

export function linkProgram({ description, generateCode }: CodeGenerator): Program {
  const linker = new CodeLinker(generateCode);
  const { dataBlock, bind } = createProgram<Values, string>(description.dataBlock, (data, useWasm, specialize) =>
    linker.loadModelCode(specialize ? selectSpecializedValues(description, data) : {}, useWasm),
  );
  return {
    dataBlock,
    bind(data, bindOptions) {
      const model = bind(data, bindOptions);
      model.locateNonFiniteTarget = (q) => {
        const { data, seed } = model.serialized;
        const code = linker.loadCode({ kind: "finite-checks" }, false);
        return locateNonFiniteTarget(rebindModel(code, data, { seed, print: () => {} }), q);
      };
      return model;
    },
  };
}
