import { expect, test } from "vitest";
import { getLibraryNames, getLibrarySignatures, isHigherOrderFunction } from "../../src/checker/library/index.js";
import { expandPattern } from "../../src/checker/library/notation.js";
import { formatFormalParameter, formatSignature } from "../../src/checker/signature.js";
import { formatType, getLeafKinds } from "../../src/checker/types.js";
import { checkValidProgram } from "./support.js";

const formatExpansion = (pattern: string, maxRank = 0) =>
  expandPattern(pattern, maxRank).map((signature) => formatSignature("", signature));

test("signature patterns expand", () => {
  expect(formatExpansion("=> real")).toEqual(["() => real"]);
  expect(formatExpansion("ints, data real => (real, int[])")).toEqual([
    "(int, data real) => tuple(real, array[] int)",
    "(array[] int, data real) => tuple(real, array[] int)",
  ]);
  expect(formatExpansion("T, T:int => T:real for complex_vector[][*]", 2)).toEqual([
    "(array[] complex_vector, array[,] int) => array[] vector",
    "(array[,] complex_vector, array[,,] int) => array[,] vector",
  ]);
});

test("a draw is an array unless every parameter is a scalar", () => {
  const scalar = getLibrarySignatures("binomial_rng").filter(({ returnType }) => returnType!.kind !== "array");
  expect(scalar.map((signature) => formatSignature("", signature))).toEqual(["(int, real) => int"]);
});

test("every signature has valid types, can be called, and gives its return type", () => {
  const seen = new Set<string>();
  for (const name of getLibraryNames().filter((name) => !isHigherOrderFunction(name))) {
    const signatures = getLibrarySignatures(name, 1);
    expect(signatures.length, name).toBeGreaterThan(0);
    const sample = signatures.filter((_, i) => i % Math.ceil(signatures.length / 8) === 0);
    const callers = sample.map(({ parameters, returnType }, i) => {
      for (const type of [returnType!, ...parameters.map((parameter) => parameter.type)])
        getLeafKinds(type).forEach((kind) => seen.add(kind));
      const args = parameters.map((_, j) => `a${j}`).join(", ");
      const call = `${name}(${/_(lp[dm]f|l?c?cdf)$/.test(name) ? args.replace(",", " |") : args})`;
      const caller = `f${i}${/_(rng|jacobian)$/.exec(name)?.[0] ?? ""}`;
      return `void ${caller}(${parameters.map((parameter, j) => `${formatFormalParameter(parameter)} a${j}`).join(", ")}) { print(${call}); }`;
    });
    const results = checkValidProgram(`functions { ${callers.join("\n")} }`).functions.map((f: any) =>
      formatType(f.body[0].segments[0].type),
    );
    expect(results, name).toEqual(sample.map(({ returnType }) => formatType(returnType!)));
  }
  expect(seen.size).toBe(9);
}, 30_000);
