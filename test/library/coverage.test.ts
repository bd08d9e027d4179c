// Every library function must have reference values and partials, or a test of its draws.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { formatFunctionsPage, FUNCTIONS_PATH, isUnsupported } from "../../scripts/functions.js";
import { getLibraryNames, getLibrarySignatures, isHigherOrderFunction } from "../../src/checker/library/index.js";
import { getLeafKinds } from "../../src/checker/types.js";
import { CASES as complexCases } from "../complex/programs.js";
import { CASES as containerCases } from "../containers/cases.js";
import { statements } from "../distributions/table.js";
import { CASES as linearAlgebraCases } from "../linear-algebra/cases.js";
import { references, stanNames } from "./table.js";

const readTestFile = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const findCalledNames = (...texts: string[]) => texts.flatMap((text) => text.match(/\w+(?=\()/g) ?? []);
const names = getLibraryNames().filter((name) => !isUnsupported(name));

const comparedWithMpmath = [
  ...Object.keys(references).flatMap((name) => [name.split("$")[0], name.replace(/_lcdf$/, "_cdf")]),
  ...findCalledNames(readTestFile("containers/hypergeometric.test.ts")).filter((name) =>
    name.startsWith("hypergeometric"),
  ),
];
const comparedWithCmdStan = findCalledNames(
  ...containerCases,
  ...linearAlgebraCases,
  ...statements.map((text) => text.replace(/~ (\w+)\(/, "$1_lpdf( $1_lpmf(")),
  ...["functions", "inverses"].map((name) => readTestFile(`constraints/fixtures/${name}.stan`)),
);
/** CmdStan 2.39 lacks these. They only move elements, and containers/edges.test.ts has their results. */
const exact = ["to_vector_array", "to_row_vector_array"];

test("every function of reals is compared with mpmath or CmdStan", () => {
  const checked = new Set([...comparedWithMpmath, ...comparedWithCmdStan, ...exact]);
  const isOnlyComplex = (name: string) =>
    getLibrarySignatures(name).every(({ parameters, returnType }) =>
      [returnType!, ...parameters.map(({ type }) => type)].some((type) => /complex/.test(getLeafKinds(type).join())),
    );
  const unchecked = names.filter(
    (name) => !checked.has(name) && !isHigherOrderFunction(name) && !name.endsWith("_rng"),
  );
  expect(unchecked.filter((name) => !isOnlyComplex(name) || !complexCases.some((c) => c.name === name))).toEqual([]);
});

test("every higher-order function is compared with a closed form", () => {
  const files = ["solvers/programs", "compiler/quadrature", "containers/parallel"];
  const words = new Set(files.flatMap((file) => readTestFile(`${file}.test.ts`).match(/\w+/g)));
  expect(names.filter((name) => isHigherOrderFunction(name) && !words.has(name))).toEqual([]);
});

test("every generator is compared with its distribution", () => {
  // random.test.ts fails if it omits a generator of the scalar library.
  const text = readTestFile("distributions/generators.test.ts");
  const isChecked = (name: string) =>
    stanNames.includes(name) || text.includes(`["${name.slice(0, -4)}",`) || text.includes(`test("${name} `);
  expect(names.filter((name) => name.endsWith("_rng") && !isChecked(name))).toEqual([]);
});

test("docs/functions.md is current", async () => {
  expect(readFileSync(FUNCTIONS_PATH, "utf8")).toBe(await formatFunctionsPage());
});
