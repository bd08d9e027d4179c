// Generates the code that a compiled module carries: its reference form, its general code, its variants and its functions.
//
// The general code of a large program is its reference form, with WebAssembly. Such a program has many flags, and
// optimising all its branches takes several times as long as optimising those that one data set selects.
import {
  selectSpecializedValues,
  type ControlVariables,
  type EmbeddedProgram,
  type SpecializedValues,
} from "../../abi/embedded-program.js";
import type { HierarchyForm } from "../../abi/hierarchy.js";
import { ENTRY_NAMES } from "../../abi/entries.js";
import type { InstrumentedForm } from "../../abi/profile.js";
import type { FunctionDefinition, TypedProgram } from "../../checker/typed-tree.js";
import { linkModule, type Linkage } from "../../codegen/linkage.js";
import { emitBuildFunction, type BuildFunction } from "../../codegen/typescript/build-function.js";
import { emitWasm } from "../../codegen/wasm/emit-wasm.js";
import { optimizeModule } from "../../ir/optimize.js";
import { PASS_NAMES, type PassName } from "../../ir/passes/pipeline.js";
import { walkStatements, type Module } from "../../ir/statement.js";
import { describeDataBlock } from "../../lower/data-block.js";
import { lowerProgram, lowerReadableProgram } from "../../lower/program.js";
import { CompileError } from "../../parser/format-diagnostic.js";
import { completeData } from "../../runtime/data/complete.js";
import type { ModuleSource } from "../../runtime/define-program.js";
import type { Values } from "../../runtime/model.js";
import { findControlVariables, specializeProgram } from "../control-variables.js";
import { emitExposedFunction } from "../functions.js";
import { emitInstrumentedForm, emitOptimizedForm, tryEmitHierarchyForm } from "../generate-code.js";

/** A program is large if its reference form has more statements. Optimising that many takes about four seconds. */
export const MAX_OPTIMIZED_STATEMENT_COUNT = 20_000;

export interface FormOptions {
  /** There is a variant for the small sizes and flags of each of these data sets. */
  readonly dataSets?: readonly Values[];
  /** Those with which the program was checked. */
  readonly includePaths?: readonly string[];
  readonly isTyped?: boolean;
  /** Replaces `MAX_OPTIMIZED_STATEMENT_COUNT`. */
  readonly maxStatementCount?: number;
}

/** The text of the runtime's `CompiledForms`. */
export interface FormTexts {
  /** Undefined if the reference form runs. */
  readonly code?: string;
  readonly wasmText: string | undefined;
  readonly instrumentedForm: InstrumentedForm | undefined;
  readonly hierarchyForm: HierarchyForm | undefined;
  readonly library: readonly string[];
}

export type CompiledFunction = BuildFunction & { readonly definition: FunctionDefinition };

export interface ModuleForms {
  readonly isLarge: boolean;
  readonly reference: BuildFunction;
  /** The reference form with type annotations, if they were requested and the program is not large. */
  readonly typedReference: string | undefined;
  readonly general: FormTexts;
  /** Those with more `values` come first. */
  readonly variants: readonly (FormTexts & { readonly values: SpecializedValues })[];
  readonly functions: readonly CompiledFunction[];
  readonly source: ModuleSource;
}

function countStatements({ bind, entries }: Module, { procedures }: Linkage): number {
  let count = 0;
  const bodies = [...entries.values().map(({ procedure }) => procedure), ...procedures].map(({ body }) => body);
  for (const body of [bind, ...bodies]) walkStatements(body, () => count++);
  return count;
}

function addAuxiliaryForms(
  program: TypedProgram,
  { text, wasmText, library }: Partial<BuildFunction> & Pick<FormTexts, "wasmText">,
  disabledPasses?: readonly PassName[],
): FormTexts {
  const instrumented = emitInstrumentedForm(program, ENTRY_NAMES, disabledPasses);
  const hierarchy = tryEmitHierarchyForm(program, disabledPasses);
  return {
    code: text,
    wasmText,
    instrumentedForm: instrumented?.form,
    hierarchyForm: hierarchy?.form,
    library: [library, instrumented?.library, hierarchy?.library].flatMap((names) => names ?? []),
  };
}

/** The distinct sets of values that `dataSets` select. Throws a `DataError` if one does not match the data block. */
function listVariantValues(
  program: TypedProgram,
  controls: ControlVariables,
  dataSets: readonly Values[],
): SpecializedValues[] {
  const list = dataSets.map((data) =>
    selectSpecializedValues(controls, completeData(describeDataBlock(program), data)),
  );
  const distinct = new Map(list.map((values) => [JSON.stringify(values), values]));
  return [...distinct.values()].sort((a, b) => Object.keys(b).length - Object.keys(a).length);
}

/** Returns only text, so that the form's IR is freed before the other forms are generated. */
function emitReadableForm(
  program: TypedProgram,
  { isTyped, maxStatementCount = MAX_OPTIMIZED_STATEMENT_COUNT }: FormOptions,
): Pick<ModuleForms, "isLarge" | "reference" | "typedReference"> & Pick<FormTexts, "wasmText"> {
  const module = optimizeModule(lowerReadableProgram(program), PASS_NAMES);
  const linkage = linkModule(module);
  const isLarge = countStatements(module, linkage) > maxStatementCount;
  return {
    isLarge,
    reference: emitBuildFunction(module, linkage, { hasWasm: isLarge }),
    typedReference: isTyped && !isLarge ? emitBuildFunction(module, linkage, { isTyped }).text : undefined,
    wasmText: isLarge ? emitWasm(module, linkage) : undefined,
  };
}

function emitOptimizedGeneralCode(program: TypedProgram): [ControlVariables, FormTexts] {
  const lowered = lowerProgram(program);
  return [findControlVariables(program, lowered), addAuxiliaryForms(program, emitOptimizedForm(lowered))];
}

/** A function that stants cannot compile is left out: the program is valid as long as it does not call it. */
function compileExposedFunctions(program: TypedProgram): CompiledFunction[] {
  return program.functions.flatMap((definition) => {
    try {
      return { ...emitExposedFunction(program, definition), definition };
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      return [];
    }
  });
}

/** Without includes, no message has a path, and the module does not depend on where it was compiled. */
const describeSource = ({ sources }: TypedProgram, includePaths: readonly string[] = []): EmbeddedProgram =>
  sources.size > 1
    ? { sources: [...sources], includePaths }
    : { sources: Array.from(sources.values(), (text) => ["model.stan", text]), includePaths: [] };

export function emitModuleForms(program: TypedProgram, options: FormOptions = {}): ModuleForms {
  const { wasmText, ...readable } = emitReadableForm(program, options);
  const [controls, general] = readable.isLarge
    ? [
        findControlVariables(program, lowerProgram(program, ["gradient"])),
        addAuxiliaryForms(program, { wasmText }, PASS_NAMES),
      ]
    : emitOptimizedGeneralCode(program);
  const variants = listVariantValues(program, controls, options.dataSets ?? [])
    .filter((values) => readable.isLarge || Object.keys(values).length > 0)
    .map((values) => {
      const specialized = specializeProgram(program, values);
      return { ...addAuxiliaryForms(specialized, emitOptimizedForm(lowerProgram(specialized))), values };
    });
  const source = { ...describeSource(program, options.includePaths), ...controls };
  return { ...readable, general, variants, functions: compileExposedFunctions(program), source };
}
