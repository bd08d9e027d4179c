import { expect, test } from "vitest";
import { EXAMPLES } from "../../scripts/examples.js";
import { builtPackage, measureGzippedSize } from "../../scripts/user-project.js";
import { createUserProject } from "./project.js";

const project = createUserProject();
const MAX_GZIPPED_SIZE = 450_000;

test("the compiler and the full runtime take at most 450 KB gzipped", async () => {
  expect(measureGzippedSize(await project.bundleFullPackage())).toBeLessThanOrEqual(MAX_GZIPPED_SIZE);
});

test.each(EXAMPLES)("$name, precompiled, takes less than a third of that limit", async ({ source }) => {
  expect(measureGzippedSize(await project.bundlePrecompiled(source))).toBeLessThan(MAX_GZIPPED_SIZE / 3);
});

test("a bundle has only the library functions that it imports, and their worker scripts", async () => {
  const bundle = await project.bundle(`export { lgamma } from "stants/library";`);
  expect(bundle.match(/(?<=Object\.assign\(library,\{)\w+/g)).toEqual(["lgamma"]);
  expect(measureGzippedSize(bundle)).toBeLessThan(4000);
});

test("a browser has every export that needs no files", async () => {
  const browser = await import("../../dist/browser/index.js");
  const missingNames = Object.keys(builtPackage).filter((name) => !(name in browser));
  expect(missingNames.filter((name) => !/^(read|write)[A-Z]|File$/.test(name))).toEqual([]);
});
