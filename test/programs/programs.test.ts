// Complete programs, of the kinds that users write, which combine the difficult features of the language.
import { readFileSync } from "node:fs";
import { test } from "vitest";
import { expectAsInCmdStan } from "../reference.js";
import { bind, computeGradient, expectClose, expectConsistent } from "../stan.js";

const readFixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const data = JSON.parse(readFixture("data.json"));
const createPoint = (length: number) => Array.from({ length }, (_, k) => 0.5 * Math.sin(3 * k + 1));

test.each([
  ["multilevel", "data.json", 1e-9],
  // CmdStan's derivative of normal_lcdf is good to only about 1e-5.
  ["truncated", "ragged.json", 1e-5],
])("%s.stan has CmdStan's densities, gradients and outputs", (name, dataFile, tolerance) =>
  expectAsInCmdStan(readFixture(`${name}.stan`), readFixture(dataFile), readFixture(`${name}.json`), tolerance),
);

test.each(["nested", "dosing"])("all back ends agree on %s.stan, and match finite differences", async (name) => {
  const { dimension } = await bind(readFixture(`${name}.stan`), data);
  await expectConsistent(readFixture(`${name}.stan`), data, createPoint(dimension));
});

test("a program of 2017 has the density and gradient of its modern form", async () => {
  const q = createPoint(10);
  const old = computeGradient(await expectConsistent(readFixture("old.stan"), data, q), q);
  const modern = computeGradient(await bind(readFixture("modern.stan"), data), q);
  expectClose([old.lp, ...old.gradient], [modern.lp, ...modern.gradient], 1e-12);
});
