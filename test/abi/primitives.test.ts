import { expect, test } from "vitest";
import { FIRST_FREE_ADDRESS } from "../../src/abi/heap-layout.js";
import { PRIMITIVES, type PrimitiveSignature } from "../../src/abi/primitives.js";
import { Heap } from "../../src/runtime/heap.js";
import { implementAdjoint } from "../../src/runtime/library/primitives/implement.js";
import * as implementations from "../../src/runtime/library/primitives/index.js";

const signatures: [string, PrimitiveSignature][] = Object.entries(PRIMITIVES);

test("the runtime exports exactly the declared primitives and adjoints", () => {
  const declared = signatures.flatMap(([name, { adjoint }]) => (adjoint ? [name, adjoint] : [name]));
  expect(Object.keys(implementations).sort()).toEqual(declared.sort());
});

test("a callback is the last parameter, since its regions would shift the mask bits of later ones", () => {
  for (const [name, { parameters }] of signatures)
    expect(Object.values(parameters).slice(0, -1), name).not.toContain("callback");
});

test("an adjoint receives its positional arguments, tape and mask by name", () => {
  let actual;
  const adjoint = implementAdjoint("integrate1d", (_, { upper, form, tracer, integrand, tape, isActive }) => {
    const activity = [isActive("result"), isActive("lower"), isActive("upper")];
    actual = [upper, form, tracer.reverse, integrand.forward, integrand.outputLength, tape, activity];
  });
  adjoint(new Heap(FIRST_FREE_ADDRESS), ...Array(16).keys(), 0b101);
  expect(actual).toEqual([2, 5, 7, 8, 14, 15, [true, false, true]]);
});
