// From a checked program to generated code: lower, optimise and differentiate, then print.
//
// Every program has two forms. The optimised form runs. The reference form has had no optimisation passes and has no
// WebAssembly: each run is validated against it, and it evaluates the points at which a guard of the other fails.
// A program with `profile` blocks also has an instrumented form, in which `Profiler` repeats a sample of evaluations.
// One with latent structure also has a hierarchy form, which evaluates its sites for the sampler's reparameterisation.
import type { HierarchyForm } from "../abi/hierarchy.js";
import type { InstrumentedForm } from "../abi/profile.js";
import { findProfileGroups } from "../checker/profile-blocks.js";
import type { TypedProgram } from "../checker/typed-tree.js";
import { linkModule } from "../codegen/linkage.js";
import { emitBuildFunction, type BuildFunction } from "../codegen/typescript/build-function.js";
import { emitWasm } from "../codegen/wasm/emit-wasm.js";
import { optimizeModule, type LoweredModule } from "../ir/optimize.js";
import { PASS_NAMES, type PassName } from "../ir/passes/pipeline.js";
import { ENTRY_NAMES, type EntryName } from "../abi/entries.js";
import { describeDataBlock } from "../lower/data-block.js";
import { formatSourceLocation } from "../lower/context.js";
import { lowerHierarchyProgram } from "../lower/hierarchy.js";
import { lowerInstrumentedProgram, lowerProgram } from "../lower/program.js";
import { deriveHierarchyProgram } from "../transform/hierarchy/index.js";
import { applyTransforms } from "../transform/pipeline.js";
import { findControlVariables, specializeProgram } from "./control-variables.js";
import type { CodeGenerator, GeneratedCode } from "./link-program.js";

export interface OptimizerOptions {
  /** False skips the optimisation passes, so that the reference form runs. */
  readonly optimise?: boolean;
  /** The passes to skip, to bisect a miscompilation. */
  readonly disabledPasses?: readonly PassName[];
}

export interface OptimizedForm extends BuildFunction {
  readonly wasmText: string | undefined;
}

export function emitOptimizedForm(lowered: LoweredModule, disabledPasses?: readonly PassName[]): OptimizedForm {
  const module = optimizeModule(lowered, disabledPasses);
  const linkage = linkModule(module);
  return { ...emitBuildFunction(module, linkage), wasmText: emitWasm(module, linkage) };
}

export function emitReferenceForm(lowered: LoweredModule): BuildFunction {
  const module = optimizeModule(lowered, PASS_NAMES);
  return emitBuildFunction(module, linkModule(module));
}

/** Undefined if `program` has no `profile` block. */
export function emitInstrumentedForm(
  program: TypedProgram,
  entries: readonly EntryName[] = ENTRY_NAMES,
  disabledPasses?: readonly PassName[],
): { form: InstrumentedForm; library: readonly string[] } | undefined {
  const [mainPath] = program.sources.keys();
  const blocks = findProfileGroups(program).map(({ name, reentrantSpan }) => ({
    name,
    reentrantLocation: reentrantSpan && formatSourceLocation(reentrantSpan, mainPath),
  }));
  if (blocks.length === 0) return undefined;
  const lowered = lowerInstrumentedProgram(
    program,
    blocks.map(({ name }) => name),
    entries,
  );
  const { text, wasmText, library } = emitOptimizedForm(lowered, disabledPasses);
  return { form: { blocks, code: text, wasmText }, library };
}

/** The passes that pay only on a likelihood, or whose guards need a reference form. */
const LIKELIHOOD_PASSES: readonly PassName[] = [
  "guard-rare-branches",
  "branch-on-outcomes",
  "version-short-lengths",
  "identities",
  "tabulate-distinct",
  "split-index-sets",
  "compress-rows",
  "split-sums",
];

interface HierarchyBuild {
  readonly form: HierarchyForm;
  readonly library: readonly string[];
}

/** Undefined if `program` has no site. */
export function emitHierarchyForm(
  program: TypedProgram,
  disabledPasses: readonly PassName[] = [],
): HierarchyBuild | undefined {
  const derived = deriveHierarchyProgram(program);
  if (!derived) return undefined;
  const { text, wasmText, library } = emitOptimizedForm(lowerHierarchyProgram(derived), [
    ...disabledPasses,
    ...LIKELIHOOD_PASSES,
  ]);
  return { form: { sites: derived.sites, code: text, wasmText }, library };
}

/** Also undefined after any error, such as a stack overflow, since a program can be sampled without its hierarchy. */
export function tryEmitHierarchyForm(
  program: TypedProgram,
  disabledPasses?: readonly PassName[],
): HierarchyBuild | undefined {
  try {
    return emitHierarchyForm(program, disabledPasses);
  } catch {
    return undefined;
  }
}

/** The entries that sampling calls. */
const SAMPLING_ENTRIES = ENTRY_NAMES.filter((name) => name !== "logDensity");

function emitForms(program: TypedProgram, lowered: LoweredModule, options: OptimizerOptions): GeneratedCode {
  const isOptimized = options.optimise !== false;
  const disabledPasses = isOptimized ? options.disabledPasses : PASS_NAMES;
  const { text, wasmText } = emitOptimizedForm(lowered, disabledPasses);
  return {
    code: text,
    wasmText,
    referenceCode: isOptimized ? emitReferenceForm(lowered).text : undefined,
    instrumentedForm: emitInstrumentedForm(
      program,
      ENTRY_NAMES.filter((name) => lowered.procedures.has(name)),
      disabledPasses,
    )?.form,
  };
}

/** Reading `description` lowers `program`, which throws if it is unsupported. */
export function createCodeGenerator(program: TypedProgram, options: OptimizerOptions = {}): CodeGenerator {
  let general: LoweredModule | undefined;
  const getGeneral = (): LoweredModule => (general ??= lowerProgram(program, SAMPLING_ENTRIES));
  return {
    get description() {
      const controls = findControlVariables(program, getGeneral());
      const controlNames = options.optimise === false ? [] : controls.controlNames;
      return { dataBlock: describeDataBlock(program), ...controls, controlNames };
    },
    generateCode(request) {
      if (request.kind === "finite-checks") {
        const checked = applyTransforms(program, { hasFiniteChecks: true });
        return { code: emitReferenceForm(lowerProgram(checked, ["logDensity"])).text };
      }
      const specialized = specializeProgram(program, request.values);
      if (request.kind === "hierarchy") {
        const disabledPasses = options.optimise === false ? PASS_NAMES : options.disabledPasses;
        return tryEmitHierarchyForm(specialized, disabledPasses)?.form ?? { code: "", sites: [] };
      }
      if (request.kind === "density") return emitForms(specialized, lowerProgram(specialized, ["logDensity"]), options);
      const lowered = specialized === program ? getGeneral() : lowerProgram(specialized, SAMPLING_ENTRIES);
      return emitForms(specialized, lowered, options);
    },
  };
}
