// Builds the strings from which src/platform/browser/worker-script.ts concatenates a worker's script.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { build, transformSync, type Plugin } from "esbuild";

const WORKER = resolve("src/entry/browser/worker.ts");
const WORKER_SCRIPT = resolve("src/platform/browser/worker-script.ts");
/** Library scripts take these classes from the worker's bundle, so that `instanceof` works across scripts. */
const ERRORS = resolve("src/support/errors.ts");
const LIBRARY = resolve("src/runtime/library/index.ts");
const WHOLE_LIBRARY = resolve("src/runtime/whole-library.ts");
/** Any one export of this file depends on nearly all of it. */
const INDIVISIBLE_FILE = resolve("src/runtime/library/primitives/complex-decompositions.ts");

/** The browser's `stants/library`. It is not `LIBRARY`, whose namespace object would defeat tree shaking. */
export const LIBRARY_ENTRY = `${LIBRARY}.entry.virtual.ts`;
/** Exports each library script as a string. */
const LIBRARY_SCRIPTS = `${LIBRARY}.scripts.virtual.ts`;

export const COMMON_OPTIONS = { bundle: true, target: "es2022", write: false, logLevel: "warning" } as const;

const quote = JSON.stringify;

/** Source text by absolute path. A path that is not on disk ends in `.virtual.ts`. */
type Sources = ReadonlyMap<string, string>;

const createOverlayPlugin = (sources: Sources): Plugin => ({
  name: "overlay",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\.virtual\.ts$/ }, ({ path }) => ({ path, sideEffects: false }));
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      sources.has(path) ? { contents: sources.get(path), resolveDir: dirname(path), loader: "ts" } : undefined,
    );
  },
});

async function listExports(path: string): Promise<string[]> {
  const { metafile } = await build({ ...COMMON_OPTIONS, entryPoints: [path], format: "esm", metafile: true });
  return Object.values(metafile.outputs)[0].exports;
}

/** The library's files whose functions it exports directly. */
export async function listLibraryFiles(): Promise<string[]> {
  const { metafile } = await build({ ...COMMON_OPTIONS, entryPoints: [LIBRARY], format: "esm", metafile: true });
  const directories = [dirname(LIBRARY), resolve("src/math/special")];
  const indexes = Object.entries(metafile.inputs).filter(
    ([path]) => directories.some((directory) => resolve(path).startsWith(directory)) && basename(path) === "index.ts",
  );
  return [...new Set(indexes.flatMap(([, { imports }]) => imports.map(({ path }) => path)))].filter(
    (path) => basename(path) !== "index.ts",
  );
}

/** One minified, self-contained script for each of `paths`. */
async function bundleScripts(paths: readonly string[], sources: Sources, mangleProps?: RegExp): Promise<string[]> {
  const { outputFiles } = await build({
    ...COMMON_OPTIONS,
    entryPoints: Object.fromEntries(paths.entries()),
    outdir: "dist",
    format: "iife",
    minify: true,
    mangleProps,
    plugins: [createOverlayPlugin(sources)],
  });
  return paths.map((_, index) => outputFiles.find(({ path }) => basename(path) === `${index}.js`)!.text);
}

/**
 * Matches the names that the bundle of `path` uses as properties only for private members. Neither a message nor
 * generated code can refer to those, so they may be renamed.
 */
async function matchPrivateMembers(path: string): Promise<RegExp> {
  const { metafile } = await build({ ...COMMON_OPTIONS, entryPoints: [path], metafile: true });
  const [privateNames, otherNames] = [new Set<string>(), new Set<string>()];
  for (const input of Object.keys(metafile.inputs)) {
    const text = readFileSync(input, "utf8");
    const names = new Set(
      text.matchAll(/\bprivate (?!constructor)(?:readonly |get |async )?(\w+)/g).map(([, name]) => name),
    );
    // The file's private members get a suffix, and the cache then lists every property name.
    const suffixed = text
      .replace(/\b(private (?:readonly |get |async )?|this\.)(\w+)/g, (use, _, name) =>
        names.has(name) ? `${use}$` : use,
      )
      .replace(/\{([\w\s,]+)\}(?= = this;)/g, (pattern) =>
        pattern.replace(/\w+/g, (name) => (names.has(name) ? `${name}$` : name)),
      );
    const { mangleCache } = transformSync(suffixed, {
      loader: "ts",
      mangleProps: /./,
      mangleQuoted: true,
      mangleCache: {},
    });
    for (const name of names) privateNames.add(name);
    for (const name of Object.keys(mangleCache)) otherNames.add(name);
  }
  return new RegExp(`^(${[...privateNames.difference(otherNames)].join("|")})$`);
}

/** The names in each library script: a function with its derivative, which may share a cache, or an indivisible file's. */
async function groupLibraryExports(): Promise<string[][]> {
  const [names, indivisibleNames] = await Promise.all([LIBRARY, INDIVISIBLE_FILE].map(listExports));
  const getGroupKey = (name: string): string =>
    indivisibleNames.includes(name) ? INDIVISIBLE_FILE : name.replace(/(Adjoint|Partial)$/, "");
  return [...Map.groupBy(names, getGroupKey).values()];
}

async function generateLibrarySources(): Promise<Sources> {
  const groups = await groupLibraryExports();
  // The last script is the whole library, which is a third smaller than the others together.
  const entries = new Map(
    [...groups, groups.flat()].map((names, index) => [
      `${LIBRARY}.${index}.virtual.ts`,
      `import { ${names} } from ${quote(LIBRARY)}; Object.assign(library, { ${names} });`,
    ]),
  );
  const errorsShim = `export const { ${await listExports(ERRORS)} } = errors;`;
  const scripts = await bundleScripts(
    [...entries.keys()],
    new Map([...entries, [ERRORS, errorsShim]]),
    await matchPrivateMembers(LIBRARY),
  );
  const scriptNames = scripts.map((_, index) => `script${index}`);
  const scriptImport = `import { ${scriptNames} } from ${quote(LIBRARY_SCRIPTS)};`;
  const entry = [
    `import * as implementations from ${quote(LIBRARY)};`,
    `import { registerLibraryFunction } from ${quote(WORKER_SCRIPT)};`,
    scriptImport,
    ...groups.flatMap((names, index) =>
      names.map(
        (name) =>
          `export const ${name} = /* @__PURE__ */ registerLibraryFunction("${name}", implementations.${name}, ${scriptNames[index]});`,
      ),
    ),
  ];
  const wholeLibrary = [
    `import { evaluateLibraryScript } from ${quote(WORKER_SCRIPT)};`,
    scriptImport,
    `let library; export const getWholeLibrary = () => (library ??= evaluateLibraryScript(${scriptNames.at(-1)}));`,
  ];
  return new Map([
    [
      LIBRARY_SCRIPTS,
      scripts.map((script, index) => `export const ${scriptNames[index]} = ${quote(script)};`).join("\n"),
    ],
    [LIBRARY_ENTRY, entry.join("\n")],
    [WHOLE_LIBRARY, wholeLibrary.join("\n")],
  ]);
}

/** The esbuild options that embed the worker's bundle, and attach a script to each export of the library. */
export async function createWorkerOptions(): Promise<{ define: Record<string, string>; plugins: Plugin[] }> {
  const [workerBundle] = await bundleScripts([WORKER], new Map(), await matchPrivateMembers(WORKER));
  return {
    define: { WORKER_BUNDLE: quote(workerBundle) },
    plugins: [createOverlayPlugin(await generateLibrarySources())],
  };
}
