// Builds the browser's entries, which carry their workers' code: see src/platform/browser/worker-script.ts.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build, type BuildOptions, type Metafile } from "esbuild";
import { COMMON_OPTIONS, createWorkerOptions, LIBRARY_ENTRY, listLibraryFiles } from "./browser-worker.js";

/** The options with which anything that imports src/platform/browser must be built. */
export async function createBrowserOptions(): Promise<BuildOptions & typeof COMMON_OPTIONS> {
  return { ...COMMON_OPTIONS, ...(await createWorkerOptions()) };
}

/** Files that a page may not need, besides the library's. Bundlers drop unused files more reliably than statements. */
const SEPARABLE = [
  "platform/browser/sample",
  "runtime/define-program",
  "posterior/comparison",
  "inference/index",
  "io/data/parse",
  "compiler/check",
];

export async function buildBrowser(): Promise<Metafile> {
  const separableFiles = [...SEPARABLE.map((name) => `src/${name}.ts`), ...(await listLibraryFiles())];
  const { outputFiles, metafile } = await build({
    ...(await createBrowserOptions()),
    entryPoints: {
      index: "src/entry/browser/index.ts",
      runtime: "src/entry/browser/runtime.ts",
      library: LIBRARY_ENTRY,
      // Each is an entry only so that it gets chunks of its own.
      ...Object.fromEntries(separableFiles.map((path, index) => [`part-${index}`, path])),
    },
    outdir: "dist/browser",
    format: "esm",
    splitting: true,
    metafile: true,
  });
  mkdirSync("dist/browser", { recursive: true });
  for (const { path, contents } of outputFiles) if (!basename(path).startsWith("part-")) writeFileSync(path, contents);
  return metafile;
}
