// Compiles a program's own functions, to be called from JavaScript.
import type { SourceOptions } from "../checker/index.js";
import type { FunctionDefinition, Type, TypedProgram } from "../checker/typed-tree.js";
import { getKindRank, formatType } from "../checker/types.js";
import { linkModule } from "../codegen/linkage.js";
import { emitBuildFunction, type BuildFunction } from "../codegen/typescript/build-function.js";
import { checkOrThrow } from "./compile.js";
import { optimizeModule } from "../ir/optimize.js";
import { lowerExposedFunction } from "../lower/exposed-function.js";
import type { ModelCode } from "../runtime/model-code.js";
import { exposeFunctions, type ArgumentType, type FunctionCode } from "../runtime/expose-functions.js";
import type { ExposedFunctions, StanFunctions } from "../runtime/expose-functions.js";
import { getWholeLibrary } from "../runtime/whole-library.js";
import { evaluateBuildFunction } from "../runtime/load-code.js";
import type { FunctionOptions } from "../runtime/function-caller.js";

function getArgumentType(type: Type): ArgumentType {
  if (type.kind === "array") return { element: getArgumentType(type.element) };
  if (type.kind === "tuple") return { elements: type.elements.map(getArgumentType) };
  let result: ArgumentType = type.kind.startsWith("complex") ? "complex" : type.kind === "int" ? "int" : "real";
  for (let dimensionCount = getKindRank(type.kind); dimensionCount > 0; dimensionCount--) result = { element: result };
  return result;
}

export const describeSignature = ({ name, parameters }: FunctionDefinition): Omit<FunctionCode, "build"> => ({
  name,
  signature: `${name}(${parameters.map(({ type }) => formatType(type)).join(", ")})`,
  parameters: parameters.map(({ name, type }) => [name, getArgumentType(type)]),
});

export function emitExposedFunction(program: TypedProgram, definition: FunctionDefinition): BuildFunction {
  const module = optimizeModule(lowerExposedFunction(program, definition));
  return emitBuildFunction(module, linkModule(module));
}

export interface CompileFunctionsOptions extends SourceOptions, FunctionOptions {}

/** Each function is compiled when it is first called. `Functions` only asserts the type of the result. */
export async function compileFunctions<Functions = StanFunctions>(
  source: string,
  options: CompileFunctionsOptions = {},
): Promise<ExposedFunctions<Functions>> {
  // The wrapper is on the first line, so line numbers do not change.
  const { program } = checkOrThrow(
    options.path?.endsWith(".stanfunctions") ? `functions { ${source}\n}` : source,
    options,
  );
  const codes = program.functions.map((definition): FunctionCode => {
    let build: ModelCode["build"] | undefined;
    return {
      ...describeSignature(definition),
      build: (...args) => (build ??= evaluateBuildFunction(emitExposedFunction(program, definition).text))(...args),
    };
  });
  return exposeFunctions<Functions, never>(codes, getWholeLibrary() as never, options);
}
