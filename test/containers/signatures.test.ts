import { expect, test } from "vitest";
import { getLibrarySignatures } from "../../src/checker/library/index.js";
import type { Type } from "../../src/checker/typed-tree.js";
import { getArrayRank, getInnermostType, getKindRank, isComplex } from "../../src/checker/types.js";
import { constructors } from "../../src/lower/library/constructors.js";
import { dotProducts } from "../../src/lower/library/dot-products.js";
import { integers } from "../../src/lower/library/integers.js";
import { reductions } from "../../src/lower/library/reductions.js";
import { reshaping } from "../../src/lower/library/reshaping.js";
import { sizes } from "../../src/lower/library/sizes.js";
import { slicing } from "../../src/lower/library/slicing.js";
import { exponentialSums } from "../../src/lower/library/softmax.js";
import { sorting } from "../../src/lower/library/sorting.js";
import { compile } from "../../src/platform/node/compile.js";
import { formatDeclaredType } from "../library/calls.js";

const NAMES = [
  constructors,
  dotProducts,
  exponentialSums,
  integers,
  reductions,
  reshaping,
  sizes,
  slicing,
  sorting,
].flatMap(Object.keys);

/** Returns a Stan expression of `type` whose sizes are all 1 and whose elements are all `x`. */
function createFilledExpression(type: Type, x: string) {
  const { kind } = getInnermostType(type);
  const rank = getArrayRank(type) + getKindRank(kind);
  return "[".repeat(rank) + (isComplex(type) ? `(${x},${x})` : x) + "]".repeat(rank);
}

function createOnes(type: Type): unknown {
  return JSON.parse(createFilledExpression(type, "1").replace("(", "[").replace(")", "]"));
}

test.each(NAMES)("each signature of %s gives a value of its type", async (name) => {
  const signatures = getLibrarySignatures(name, 2);
  const args = signatures.map(({ parameters }, s) => parameters.map(({ type }, k) => ({ name: `x${s}_${k}`, type })));
  const program = await compile(`
    data { int n; ${args
      .flat()
      .map(({ name, type }) => `${formatDeclaredType(type)} ${name};`)
      .join(" ")} }
    transformed data { ${args.map((list) => `print(${name}(${list.map((arg) => arg.name)}));`).join("\n")} }`);
  const lines: string[] = [];
  const data = Object.fromEntries([["n", 1], ...args.flat().map(({ name, type }) => [name, createOnes(type)])]);
  program.bind(data, { print: (line) => lines.push(line) });
  // Only the nesting is compared, up to the first element.
  const getNesting = (text: string) => text.match(/^[[(]*/)![0];
  expect(lines.map(getNesting)).toEqual(
    signatures.map(({ returnType }) => getNesting(createFilledExpression(returnType!, "1"))),
  );
});
