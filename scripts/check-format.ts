// Checks that formatting is idempotent and preserves comments and semantics, for every Stan file in some directories.
// No file is modified. Usage:
//   npx tsx scripts/check-format.ts [--stanc PATH] DIRECTORY...
// With --stanc, that compiler must accept the result for each valid program that had deprecated syntax.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { analyzeSource } from "../src/checker/index.js";
import { canonicalizeTypedTree } from "../src/format/canonical-form.js";
import { formatSource } from "../src/format/index.js";
import { normalizeTrivia, readSourceFile } from "../src/format/source-file.js";
import { readText } from "../src/io/run/files.js";
import { CompileError } from "../src/parser/format-diagnostic.js";
import { addFileReader } from "../src/platform/node/check.js";
import { findStanFiles } from "../src/platform/node/source-files.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { stanc: { type: "string" } } });
const counts = { files: 0, formatted: 0, compared: 0, acceptedByStanc: 0, failed: 0 };

const serializeTrivia = (text: string): string =>
  readSourceFile(text, "").trivia.flat().map(normalizeTrivia).sort().join("\n");

function getStancError(stanc: string, text: string, path: string): string | undefined {
  const directory = mkdtempSync(join(tmpdir(), "stants-"));
  writeFileSync(join(directory, "formatted.stan"), text);
  const run = spawnSync(stanc, [`--include-paths=${dirname(path)}`, join(directory, "formatted.stan")]);
  rmSync(directory, { recursive: true });
  if (run.status !== 0) return `stanc rejects the result: ${run.error ?? run.stderr}`;
  counts.acceptedByStanc++;
  return undefined;
}

async function findFormattingError(path: string): Promise<string | undefined> {
  const options = addFileReader({ path, renameAll: true });
  const source = readText(path);
  const before = analyzeSource(source, options);
  let text: string;
  try {
    text = await formatSource(source, options);
  } catch (error) {
    const isSyntaxError = error instanceof CompileError && error.diagnostics[0].code !== "cannot-format";
    return isSyntaxError && !before.program ? undefined : String(error);
  }
  counts.formatted++;
  if (serializeTrivia(text) !== serializeTrivia(source)) return "a comment or an include has changed";
  if ((await formatSource(text, options)) !== text) return "a second run changes it again";
  const after = analyzeSource(text, options);
  if (!before.program) return after.program && "an invalid program has become valid";
  if (!after.program || canonicalizeTypedTree(after.program) !== canonicalizeTypedTree(before.program))
    return "its canonical form has changed";
  counts.compared++;
  const hadDeprecatedSyntax = before.diagnostics.some(({ code }) => code.startsWith("old-"));
  return values.stanc && hadDeprecatedSyntax ? getStancError(values.stanc, text, path) : undefined;
}

for (const path of positionals.flatMap(findStanFiles)) {
  counts.files++;
  const error = await findFormattingError(path);
  if (error) console.log(`${path}: ${error}`);
  if (error) counts.failed++;
}
console.log(counts);
process.exitCode = counts.failed > 0 || counts.files === 0 ? 1 : 0;
