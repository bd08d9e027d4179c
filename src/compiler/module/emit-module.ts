// Emits the module that `stants compile` writes. It imports ts-morph and Prettier, which are slow to load and take over
// 100 MB, so it is itself imported dynamically, once the code has been generated.
import { format } from "prettier";
import { Project, VariableDeclarationKind, type SourceFile } from "ts-morph";
import { MARKER_NAMES } from "../../abi/profile.js";
import { ABI_VERSION } from "../../abi/version.js";
import type { TypedProgram } from "../../checker/typed-tree.js";
import { describeSignature } from "../functions.js";
import { describeDataBlock } from "../../lower/data-block.js";
import { indentCode, minifyCode } from "../../codegen/typescript/code-writer.js";
import { declareData, declareFunctions, formatDrawNameType } from "./declarations.js";
import { GENERATED_HEADER } from "./generated-header.js";
import type { CompiledFunction, FormTexts, ModuleForms } from "./module-forms.js";
import { markUnusedNames } from "./unused-names.js";

/** TypeScript, or JavaScript and its declaration file. */
export type ModuleKind = "ts" | "js" | "d.ts";

/** Top-level statements. Prettier takes seconds for each megabyte, so it is given none that are `verbatim`. */
type Section = string | { readonly verbatim: readonly string[] };

/** TypeScript cannot check a function whose flow graph is 2,000 deep, and each branch or loop adds up to two. */
const MAX_BRANCHES = 1000;
export const NOCHECK_DIRECTIVE = "// @ts-nocheck: this has too many branches for TypeScript's flow analysis.\n";

/** A longer reference form is only indented. */
const MAX_FORMATTED_LENGTH = 250_000;

const countBranches = (code: string): number => code.match(/\b(if|for|while) \(| (\?|&&|\|\|) /g)?.length ?? 0;

const RUNTIME = "stants/runtime";
const CREATE_FUNCTIONS_COMMENT = "/** The same functions, with their own `seed`, `print` and `target()`. */";

/** Adds the exported types, and returns the names of the runtime's types that they and the exports use. */
function addTypes(file: SourceFile, program: TypedProgram, functions: readonly CompiledFunction[]): string[] {
  const type = formatDrawNameType(program);
  file.addInterface(declareData(program));
  file.addTypeAlias({ name: "DrawName", isExported: true, docs: ["The variables and elements that a fit has."], type });
  const imports = type.includes("ElementNames<") ? ["ElementNames", "Program"] : ["Program"];
  if (functions.length === 0) return imports;
  file.addInterface(
    declareFunctions(
      program,
      functions.map(({ definition }) => definition),
    ),
  );
  return [...imports, "ExposedFunctions", "FunctionOptions"];
}

/** One line that neither Prettier nor the type checker reads. */
const formatOpaqueConstant = (name: string, value: readonly string[], isTyped: boolean, comment = ""): Section => ({
  verbatim: [`${comment}// prettier-ignore\n${isTyped ? "// @ts-ignore\n" : ""}const ${name} = `, ...value, ";"],
});

/** The properties of the runtime's `CompiledForms`. Similar strings are adjacent, for gzip's short window. */
function formatForms({ code, wasmText, instrumentedForm, hierarchyForm }: FormTexts, isTyped: boolean): string[] {
  const [build, buildInstrumented, buildHierarchy] = [code, instrumentedForm?.code, hierarchyForm?.code].map(
    (text) => text && minifyCode(text),
  );
  const properties = {
    build,
    buildInstrumented,
    buildHierarchy,
    wasmText: JSON.stringify(wasmText),
    instrumentedForm: instrumentedForm && JSON.stringify({ ...instrumentedForm, code: buildInstrumented }),
    hierarchyForm:
      hierarchyForm && JSON.stringify({ ...hierarchyForm, code: buildHierarchy }) + (isTyped ? " as const" : ""),
    code: JSON.stringify(build),
  };
  return Object.entries(properties).flatMap(([name, text]) => (text ? `${name}: ${text}` : []));
}

function formatFunctionExports(functions: readonly CompiledFunction[], isTyped: boolean): Section[] {
  if (functions.length === 0) return [];
  const annotate = (type: string): string => (isTyped ? `: ${type}` : "");
  const codes = functions.map(
    ({ definition, text }) =>
      `${JSON.stringify(describeSignature(definition)).slice(0, -1)}, build: ${minifyCode(text)} }`,
  );
  const [type, typeArguments] = [annotate("ExposedFunctions<Functions>"), isTyped ? "<Functions, Library>" : ""];
  return [
    formatOpaqueConstant(`functionCodes${annotate("FunctionCode<Library>[]")}`, ["[", codes.join(", "), "]"], isTyped),
    `${CREATE_FUNCTIONS_COMMENT}
    export function createFunctions(options${isTyped ? "?: FunctionOptions" : ""})${type} {
      return exposeFunctions${typeArguments}(functionCodes, library, options);
    }
    export const functions${type} = /* @__PURE__ */ createFunctions();`,
  ];
}

function addProgram(file: SourceFile, program: TypedProgram, forms: ModuleForms, isTyped: boolean): Section[] {
  const { isLarge, reference, typedReference, general, variants, functions, source } = forms;
  const calledNames = [reference, general, ...variants, ...functions].flatMap(({ library }) => library);
  // The runtime adds the markers to the library.
  const library = [...new Set(calledNames).difference(new Set(MARKER_NAMES))].sort();

  const values = ["defineProgram", "embedSource", ...(functions.length > 0 ? ["exposeFunctions"] : [])];
  const types = isTyped ? [...addTypes(file, program, functions), "Entries", "Host"] : [];
  if (isTyped && functions.length > 0) types.push("FunctionCode");
  file.insertImportDeclarations(0, [
    { moduleSpecifier: RUNTIME, namedImports: values },
    ...(isTyped ? [{ moduleSpecifier: RUNTIME, namedImports: types.sort(), isTypeOnly: true }] : []),
    // A named import of a removed export would fail before `defineProgram` could check the ABI version.
    ...(library.length > 0 ? [{ moduleSpecifier: "stants/library", namespaceImport: "stan" }] : []),
  ]);
  const initializer = `{ ${library.map((name) => `${name}: stan.${name}`).join(", ")} }`;
  file.addVariableStatement({
    declarationKind: VariableDeclarationKind.Const,
    declarations: [{ name: "library", initializer }],
  });
  if (isTyped) file.addTypeAlias({ name: "Library", type: "typeof library" });

  const isUnchecked = isLarge || countBranches(reference.text) >= MAX_BRANCHES;
  const text = typedReference && !isUnchecked ? markUnusedNames(typedReference) : (typedReference ?? reference.text);
  const comment = isLarge
    ? "/** The program as written. It is large, so a bundle runs this form unless a variant matches its data. */"
    : "/** The program as written. Every run checks the optimised form against it. */";
  const asConst = isTyped ? " as const" : "";
  const variantTexts = variants.map(
    (variant) => `{ values: ${JSON.stringify(variant.values)}, ${formatForms(variant, isTyped).join(", ")} }`,
  );
  const properties = [
    `abiVersion: ${ABI_VERSION}`,
    ...formatForms(general, isTyped),
    `referenceCode: ${JSON.stringify(minifyCode(reference.text))}`,
    `source: embedSource(${JSON.stringify(source)})`,
    ...(variants.length > 0 ? [`variants: [${variantTexts.join(", ")}]`] : []),
  ];
  // The functions are added as text: ts-morph would parse all of them again after each later change.
  return [
    (isTyped && isUnchecked ? NOCHECK_DIRECTIVE : "") + file.getFullText(),
    text.length > MAX_FORMATTED_LENGTH
      ? { verbatim: [comment, "\n// prettier-ignore\n", indentCode(text)] }
      : `${comment}\n${text}`,
    "/** What `bind` checks the data against, and infers sizes from. */\n" +
      `const dataBlock = ${JSON.stringify(describeDataBlock(program))}${asConst};`,
    formatOpaqueConstant(
      "compiled",
      [...properties.flatMap((property, k) => [k > 0 ? ", " : "{ ", property]), " }"],
      isTyped,
      "// The code that runs, as JavaScript and WebAssembly and as strings for workers, and the program's source.\n",
    ),
    ...formatFunctionExports(functions, isTyped),
    `const program${isTyped ? ": Program<Data, DrawName>" : ""} = defineProgram({ ...compiled, buildReference, library, dataBlock });
    export default program;`,
  ];
}

function addDeclaration(file: SourceFile, program: TypedProgram, { functions }: ModuleForms): string {
  const namedImports = addTypes(file, program, functions).sort();
  file.insertImportDeclaration(0, { moduleSpecifier: RUNTIME, namedImports, isTypeOnly: true });
  if (functions.length > 0)
    file.addStatements(`\n${CREATE_FUNCTIONS_COMMENT}
      export declare function createFunctions(options?: FunctionOptions): ExposedFunctions<Functions>;
      export declare const functions: ExposedFunctions<Functions>;`);
  file.addStatements("\ndeclare const program: Program<Data, DrawName>;\nexport default program;");
  return file.getFullText();
}

function emitSections(program: TypedProgram, forms: ModuleForms, kind: ModuleKind): Section[] {
  const file = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true }).createSourceFile("model.ts");
  return kind === "d.ts" ? [addDeclaration(file, program, forms)] : addProgram(file, program, forms, kind === "ts");
}

/** The module before Prettier lays it out. */
export const emitModuleBody = (program: TypedProgram, forms: ModuleForms, kind: ModuleKind): string =>
  emitSections(program, forms, kind)
    .map((section) => (typeof section === "string" ? section : section.verbatim.join("")))
    .join("\n\n");

/** Returns the module's text in pieces, since each concatenation would copy megabytes. */
export async function emitModule(
  program: TypedProgram,
  forms: ModuleForms,
  kind: ModuleKind,
  sourceName: string,
): Promise<string[]> {
  // Anything that could end the comment is replaced, since a file's name is the user's text.
  const header = `${GENERATED_HEADER} from ${sourceName.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, "?")}. Edit that, and compile it again.`;
  const pieces = [header];
  for (const section of emitSections(program, forms, kind))
    if (typeof section === "string") pieces.push("\n", await format(section, { parser: "babel-ts", printWidth: 120 }));
    else pieces.push("\n", ...section.verbatim, "\n");
  return pieces;
}
