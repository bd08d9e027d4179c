import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { format } from "prettier";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { main } from "../../src/cli/main.js";
import plugin from "../../src/entry/prettier.js";
import { replaceText } from "../../src/platform/node/source-files.js";

const [DEPRECATED_SOURCE, FORMATTED_SOURCE] = ["data{real y[2];}", "data {\n  array[2] real y;\n}\n"];
let directory: string;
let output: string;

beforeEach(() => {
  directory = fs.mkdtempSync(join(tmpdir(), "stants-"));
  output = "";
  for (const stream of ["log", "error"] as const)
    vi.spyOn(console, stream).mockImplementation((text) => (output += text));
});
afterEach(() => {
  vi.restoreAllMocks();
  fs.rmSync(directory, { recursive: true });
});

function writeFile(name: string, content: string | Buffer) {
  const path = join(directory, name);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, content);
  return path;
}
const readFile = (path: string) => fs.readFileSync(path, "utf8");

test("formats a directory in place, and continues after a file with an error", async () => {
  const names = ["b.stan", "sub/c.stan", "node_modules/d.stan", "e.txt"];
  const [broken, ...paths] = [
    writeFile("a.stan", "data {"),
    ...names.map((name) => writeFile(name, DEPRECATED_SOURCE)),
  ];
  expect(await main(["format", directory])).toBe(1);
  expect([broken, ...paths].map(readFile)).toEqual([
    "data {",
    FORMATTED_SOURCE,
    FORMATTED_SOURCE,
    DEPRECATED_SOURCE,
    DEPRECATED_SOURCE,
  ]);
  expect(output).toMatch(/a.stan:1:7: error.*2 of 3 files changed; 1 could not be formatted/s);
  expect(fs.readdirSync(directory).sort()).toEqual(["a.stan", "b.stan", "e.txt", "node_modules", "sub"]);
});

test("--check and --print change nothing", async () => {
  const path = writeFile("a.stan", DEPRECATED_SOURCE);
  expect(await main(["format", "--check", path])).toBe(1);
  expect(await main(["format", "--check", writeFile("b.stan", FORMATTED_SOURCE)])).toBe(0);
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  expect(await main(["format", "--print", path])).toBe(0);
  expect(write).toHaveBeenCalledWith(FORMATTED_SOURCE);
  expect(readFile(path)).toBe(DEPRECATED_SOURCE);
});

test("a file that is not UTF-8 keeps its bytes", async () => {
  const bytes = Buffer.from(`// größe\n${DEPRECATED_SOURCE}`, "latin1");
  const path = writeFile("a.stan", bytes);
  expect(await main(["format", path])).toBe(1);
  expect(output).toContain("it is not UTF-8");
  expect(fs.readFileSync(path)).toEqual(bytes);
});

test.skipIf(process.platform === "win32")("a link stays a link, and permissions are kept", async () => {
  const [path, link] = [writeFile("a.stan", DEPRECATED_SOURCE), join(directory, "link.stan")];
  fs.chmodSync(path, 0o660);
  fs.symlinkSync(path, link);
  expect(await main(["format", link])).toBe(0);
  expect([readFile(path), fs.lstatSync(link).isSymbolicLink(), fs.statSync(path).mode & 0o777]).toEqual([
    FORMATTED_SOURCE,
    true,
    0o660,
  ]);
});

test("a concurrent edit is not overwritten", () => {
  const path = writeFile("a.stan", "// edited");
  expect(() => replaceText(path, DEPRECATED_SOURCE, FORMATTED_SOURCE)).toThrow(/just been changed/);
  expect([readFile(path), fs.readdirSync(directory)]).toEqual(["// edited", ["a.stan"]]);
});

test("reports the deprecated names that it did not rename", async () => {
  const path = writeFile("a.stan", "data { real offset; }");
  expect(await main(["format", path])).toBe(0);
  expect(output).toMatch(/a.stan:2:8: warning: "offset" is now a keyword.*--rename-all/s);
  await main(["format", "--rename-all", path]);
  expect(readFile(path)).toContain("real offset_;");
});

test("the plugin works in Prettier itself, with Prettier's options", async () => {
  writeFile("lib/n.stan", "int n = 1;");
  const options = { filepath: "a.stan", plugins: [plugin], tabWidth: 4, stanIncludePaths: [join(directory, "lib")] };
  expect(await format("model {\n#include n.stan\nprint(fabs(n));}", options)).toBe(
    "model {\n    #include n.stan\n    print(abs(1.0 * n));\n}\n",
  );
});

test("Prettier is told where a syntax error is", () =>
  expect(format("model {\n  x = ;\n}", { parser: "stan", plugins: [plugin] })).rejects.toMatchObject({
    loc: { start: { line: 2, column: 7 } },
  }));
