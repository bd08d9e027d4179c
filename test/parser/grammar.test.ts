import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generateGrammar, GRAMMAR_PATH } from "../../scripts/grammar.js";

test("the grammar passes Chevrotain's validation, and the EBNF file is current (npx tsx scripts/grammar.ts)", () => {
  expect(readFileSync(GRAMMAR_PATH, "utf8").replaceAll("\r\n", "\n")).toBe(generateGrammar());
});
