// Compiles the generators and the solvers' loops to WebAssembly functions, which the compiler copies into a program's
// module. Each `.as` file here but the prelude is an entry. It imports TypeScript from `src`, and overrides any
// declaration there by declaring the same name.
import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Project } from "ts-morph";
import { formatInputList, isCurrent } from "./staleness.js";
import { splitModule } from "./relocate.js";
import { Translator } from "./translate.js";

const DIRECTORY = "scripts/assemblyscript";
/** The `.as` files of each library, after the prelude. */
const LIBRARIES = {
  random: ["random"],
  "gaussian-integral": ["gaussian-integral"],
  "runge-kutta": ["system", "runge-kutta"],
  bdf: ["system", "bdf"],
};
const TOOL_FILES = ["linked-libraries.ts", "relocate.ts", "translate.ts"];
const OPTIONS = ["--optimizeLevel", "3", "--runtime", "stub", "--importMemory", "--noExportMemory", "--use", "abort="];
const STUB_RUNTIME = "rt/index-stub";
const IMPORT_PATTERN = /^(?:import \{ (.*) \}|export \*) from "(.*)";$/gm;
const DECLARED_NAME_PATTERN = /(?<=^(?:@\w+ )?(?:export |declare )?(?:class|const|function|type) )\w+/gm;

/** Returns the entry as one self-contained file, and the paths of the TypeScript in it. */
function translateEntry(project: Project, entry: string): { source: string; paths: string[] } {
  const overriddenNames = new Set(["i32", ...entry.match(DECLARED_NAME_PATTERN)!]);
  const translator = new Translator(overriddenNames);
  const body = entry.replace(IMPORT_PATTERN, (_, list: string | undefined, path: string) => {
    const file = project.addSourceFileAtPath(join(DIRECTORY, path));
    project.resolveSourceFileDependencies();
    translator.sourceFiles.add(file);
    const exported = file.getExportedDeclarations();
    const names = list?.split(", ") ?? [...exported.keys()].filter((name) => !overriddenNames.has(name));
    for (const name of names) translator.addDeclaration(exported.get(name)![0]);
    return list ? "" : `export { ${names.join(", ")} };`;
  });
  const paths = Array.from(translator.sourceFiles, (file) => relative(".", file.getFilePath()));
  return { source: `${translator.output}\n${body}`, paths };
}

async function compileSource(source: string, name: string): Promise<Uint8Array> {
  const { default: asc } = await import("assemblyscript/asc");
  let bytes!: Uint8Array;
  // The prelude replaces the runtime's allocator. With a runtime of another name, every function would keep a shadow stack.
  const stubRuntime = asc.libraryFiles[STUB_RUNTIME];
  asc.libraryFiles[STUB_RUNTIME] = "";
  const { error, stderr } = await asc.main(["entry.ts", "--outFile", "entry.wasm", ...OPTIONS], {
    readFile: (path) => (path === "entry.ts" ? source : null),
    writeFile: (_path, contents) => void (bytes = contents as Uint8Array),
  });
  asc.libraryFiles[STUB_RUNTIME] = stubRuntime;
  if (error) throw new Error(`The library "${name}" is outside the subset of ${DIRECTORY}/translate.ts.\n${stderr}`);
  return bytes;
}

export async function compileLinkedLibraries(): Promise<void> {
  let project: Project | undefined;
  for (const [name, entryNames] of Object.entries(LIBRARIES)) {
    const outputPath = `src/codegen/wasm/${name}.generated.ts`;
    if (isCurrent(outputPath)) continue;
    project ??= new Project({ compilerOptions: { strict: true, lib: ["lib.es2015.d.ts"], types: [] } });
    const entryPaths = ["prelude", ...entryNames].map((entryName) => `${DIRECTORY}/${entryName}.as`);
    const { source, paths } = translateEntry(project, entryPaths.map((path) => readFileSync(path, "utf8")).join("\n"));
    const library = splitModule(await compileSource(source, name));
    writeFileSync(
      outputPath,
      `${formatInputList([...TOOL_FILES.map((file) => `${DIRECTORY}/${file}`), ...entryPaths, ...paths])}import type { LinkedLibrary } from "./linked-functions.js";
export const LIBRARY: LinkedLibrary = ${JSON.stringify(library)};\n`,
    );
  }
}
