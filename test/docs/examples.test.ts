// Runs the manual's examples against dist/, each page in its own directory with the files of fixtures.ts:
// - every line of a shell block that starts with "stants" or "npx stants", in order;
// - then every ts or js block, as a module;
// - and checks every Stan block that is a complete program.
// An example that cannot run is listed, with its reason, in exempt.ts.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { transformSync } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import { parseArguments } from "../../src/cli/cmdstan/parse.js";
import { COMMANDS, getCommandFlags } from "../../src/cli/commands.js";
import { parseOptions } from "../../src/cli/options.js";
import { check } from "../../src/compiler/check.js";
import { CLI } from "../cli/command.js";
import { createScratchDirectory } from "../scratch.js";
import { EXEMPT } from "./exempt.js";
import { CODE_BLOCK_FILES, COPIES, FILES, FIRST_RUN, PAGE_FILES, VARIABLES } from "./fixtures.js";
import { PAGES, readCodeBlocks, ROOT, type Block } from "./markdown.js";

const FAILURE_HINT =
  "If this example cannot run, list it in test/docs/exempt.ts. If it lacks a file, see test/docs/fixtures.ts.";
const { directory, write } = createScratchDirectory();

const isScript = ({ language }: Block): boolean => ["ts", "js"].includes(language);
const isProgram = ({ language, text }: Block): boolean =>
  language === "stan" && /^(functions|data|parameters|model|transformed \w+|generated quantities) \{/.test(text);
const extractCommands = (text: string): string[] =>
  [...text.replaceAll("\\\n", " ").matchAll(/^(?:npx )?(stants .*?)(?:\s+#.*)?$/gm)].map(([, line]) => line);
const splitWords = (line: string): string[] =>
  [...line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map((match) => match[1] ?? match[2] ?? match[0]).slice(1);

async function runNode(cwd: string, args: string[]): Promise<void> {
  await promisify(execFile)(process.execPath, args, { cwd }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}\n${FAILURE_HINT}`);
  });
}

/** Expands a `*` at the end of a path, as a shell would. */
function runCommand(cwd: string, line: string): Promise<void> {
  const expandGlob = (word: string): string[] =>
    readdirSync(join(cwd, dirname(word)))
      .filter((name) => name.startsWith(basename(word).slice(0, -1)))
      .map((name) => join(dirname(word), name));
  return runNode(cwd, [CLI, ...splitWords(line).flatMap((word) => (word.endsWith("*") ? expandGlob(word) : word))]);
}

function checkCommand(line: string): void {
  const [name, ...args] = splitWords(line);
  if (name.endsWith(".stan")) parseArguments(args);
  else parseOptions(args, getCommandFlags(COMMANDS[name]));
}

const transpileBlock = ({ text }: Block): string => transformSync(text, { loader: "ts" }).code;

/** One process runs a page's scripts, since starting Node and the compiler takes longer than most do. */
function runScripts(name: string, scripts: readonly Block[]): Promise<void> {
  const lines = scripts.flatMap((block) => {
    const code = transpileBlock(block);
    const file = `line-${block.line}.mjs`;
    write(join(name, file), code);
    const requiredVariables = Object.keys(VARIABLES).filter(
      (variable) =>
        new RegExp(`(?<![\\w."/])${variable}\\b`).test(code) && !new RegExp(`(const|import) ${variable}\\b`).test(code),
    );
    return [
      ...requiredVariables.map((variable) => `globalThis.${variable} = ${VARIABLES[variable]};`),
      `await import("./${file}");`,
    ];
  });
  const main = [`Object.assign(globalThis, await import("stants"));`, ...lines].join("\n");
  return runNode(join(directory, name), [write(join(name, "main.mjs"), main)]);
}

beforeAll(async () => {
  write("package.json", '{ "type": "module" }');
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(ROOT, join(directory, "node_modules/stants"), "junction");
  for (const [name, text] of Object.entries(FILES)) write(join("fixtures", name), text);
  const fixtureDirectory = join(directory, "fixtures");
  await runCommand(fixtureDirectory, FIRST_RUN);
  for (const [copy, original] of Object.entries(COPIES))
    cpSync(join(fixtureDirectory, original), join(fixtureDirectory, copy), { recursive: true });
});

describe.each(PAGES)("%s", (page) => {
  const name = basename(page, ".md");
  const blocks = readCodeBlocks(page);
  const exemptTexts = Object.keys(EXEMPT[page] ?? {});
  const exempt = blocks.filter(({ text }) => exemptTexts.some((exemptText) => text.includes(exemptText)));
  const runnableBlocks = blocks.filter((block) => !exempt.includes(block));
  const commands = runnableBlocks.flatMap(({ text }) => extractCommands(text));
  const scripts = runnableBlocks.filter(isScript);

  beforeAll(() => {
    cpSync(join(directory, "fixtures"), join(directory, name), { recursive: true });
    for (const [file, text] of Object.entries(PAGE_FILES[page] ?? {})) write(join(name, file), text);
    for (const [language, file] of Object.entries(CODE_BLOCK_FILES[page] ?? {}))
      write(join(name, file), blocks.find((block) => block.language === language)!.text);
  });

  test.each(commands)("%s", (line) => runCommand(join(directory, name), line));
  if (scripts.length > 0) test("the scripts run", () => runScripts(name, scripts));
  test.each(runnableBlocks.filter(isProgram))("the program at line $line is accepted", ({ text }) => {
    expect(
      check(text).filter(({ severity }) => severity === "error"),
      FAILURE_HINT,
    ).toEqual([]);
  });
  test("each exemption is in use, and its commands have no unknown option", () => {
    expect(exemptTexts.filter((exemptText) => !blocks.some(({ text }) => text.includes(exemptText)))).toEqual([]);
    exempt.flatMap(({ text }) => extractCommands(text)).forEach(checkCommand);
  });
});
