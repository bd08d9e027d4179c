// Writes a directory that CmdStan's clients accept. It has its own copy of the bundle, since the package may be in a
// cache of npx, or in a project that is later deleted.
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readText, runFileAction } from "../../io/run/files.js";
import { writeFileAtomically } from "../../platform/node/atomic-write.js";
import { StantsError } from "../../support/errors.js";
import { readPackageJson } from "../package-json.js";
import { EXAMPLE_FILES } from "./example.js";
import { formatMakefile, MAKEFILE_HEADER } from "./makefile.js";
import { formatLauncher, formatToolScript, LAUNCHER_PATH, RUNTIME_DIRECTORY } from "./scripts.js";

const TOOL_NAMES = ["stanc", "stansummary", "diagnose"];
/** The files of Prettier that the formatter needs. Each module is self-contained. */
const PRETTIER_FILES = ["package.json", "LICENSE", "standalone.mjs", "doc.mjs"];
const EXECUTABLE_MODE = 0o777;

function requireReplaceable(directory: string): void {
  if (!fs.existsSync(directory) || fs.readdirSync(directory).length === 0) return;
  const makefilePath = join(directory, "makefile");
  const makefile = fs.existsSync(makefilePath) ? readText(makefilePath) : "";
  if (makefile.startsWith(MAKEFILE_HEADER)) return;
  const reason = makefile.includes("CMDSTAN_VERSION") ? "is an installation of CmdStan itself" : "has other files";
  throw new StantsError(`${directory} ${reason}, so nothing was written. Choose a new or empty directory.`);
}

/** The contents of the package's copy, by path within it. */
function readRuntimeFiles(version: string): Map<string, Uint8Array | string> {
  const bundleDirectory = import.meta.dirname;
  const prettierDirectory = dirname(fileURLToPath(import.meta.resolve("prettier/package.json")));
  const files = new Map<string, Uint8Array | string>();
  for (const name of fs.globSync("*.{js,txt}", { cwd: bundleDirectory }).sort())
    files.set(`dist/${name}`, fs.readFileSync(join(bundleDirectory, name)));
  const buildDigest = hash("sha256", Array.from(files.values(), (contents) => hash("sha256", contents)).join());
  for (const name of PRETTIER_FILES)
    files.set(`node_modules/prettier/${name}`, fs.readFileSync(join(prettierDirectory, name)));
  return files
    .set("LICENSE", fs.readFileSync(join(bundleDirectory, "../LICENSE")))
    .set("package.json", JSON.stringify({ name: "stants", version, type: "module", buildDigest }));
}

function writeFile(path: string, contents: Uint8Array | string, mode?: number): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  writeFileAtomically(path, contents, mode);
}

/** The previous copy is removed only when the new one is complete. */
function replaceRuntime(directory: string, version: string): void {
  const target = join(directory, RUNTIME_DIRECTORY);
  using staging = fs.mkdtempDisposableSync(join(directory, ".staging-"));
  const staged = join(staging.path, "new");
  for (const [path, contents] of readRuntimeFiles(version)) writeFile(join(staged, path), contents);
  writeFile(join(staged, basename(LAUNCHER_PATH)), formatLauncher(process.execPath), EXECUTABLE_MODE);
  if (fs.existsSync(target)) fs.renameSync(target, join(staging.path, "old"));
  fs.renameSync(staged, target);
}

/** Replaces the generated files of an earlier installation in the absolute path `directory`, and keeps all others. */
export function writeInstallation(directory: string): void {
  const { version } = readPackageJson();
  runFileAction(`install in ${directory}`, () => {
    requireReplaceable(directory);
    // First, so that an interrupted installation is recognised and can be repeated.
    writeFile(join(directory, "makefile"), formatMakefile(version));
    replaceRuntime(directory, version);
    for (const tool of TOOL_NAMES)
      writeFile(join(directory, "bin", tool), formatToolScript(tool, directory), EXECUTABLE_MODE);
    fs.mkdirSync(join(directory, "make"), { recursive: true });
    for (const [path, text] of Object.entries(EXAMPLE_FILES))
      if (!fs.existsSync(join(directory, path))) writeFile(join(directory, path), text);
  });
}
