// src/parser/lookahead.ts writes private members of Chevrotain's parser. These tests guard that dependence.
import { VERSION } from "chevrotain";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generateLookaheadTable, TABLE_PATH } from "../../scripts/grammar.js";
import { tokenizeFile } from "../../src/parser/lexer.js";
import { OPTION_CACHES } from "../../src/parser/lookahead.js";
import { StanParser } from "../../src/parser/program-rules.js";
import { ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM } from "../format/samples.js";

test("package.json pins the installed version of Chevrotain exactly", () => {
  expect(JSON.parse(readFileSync("package.json", "utf8")).devDependencies.chevrotain).toBe(VERSION);
});

test("the lookahead table is current (npx tsx scripts/grammar.ts)", () => {
  expect(readFileSync(TABLE_PATH, "utf8").replaceAll("\r\n", "\n")).toBe(generateLookaheadTable());
});

test("the restored caches have the same entries as those that Chevrotain computes", () => {
  const [restored, analyzed] = [false, true].map((shouldAnalyze) => {
    const parser: any = new StanParser({ shouldAnalyze });
    expect(parser.selfAnalysisDone).toBe(true);
    return [...OPTION_CACHES, "orCache"].map((cache) => parser[cache].map(Object.keys));
  });
  expect(analyzed.flat(2).length).toBeGreaterThan(50);
  expect(restored).toEqual(analyzed);
});

test.each([ALL_SYNTAX_PROGRAM, DEPRECATED_SYNTAX_PROGRAM])(
  "restored and computed lookahead give the same trees and errors, with any one token deleted (%#)",
  (source) => {
    const { tokens } = tokenizeFile(source, "");
    const [restored, analyzed] = [false, true].map((shouldAnalyze) => {
      const parser = new StanParser({ shouldAnalyze });
      return [...tokens, undefined].map((deleted) => {
        parser.input = tokens.filter((token) => token !== deleted);
        try {
          return JSON.stringify([
            parser.program(),
            parser.errors.map(({ message, token }) => [message, token.startOffset]),
          ]);
        } catch (error) {
          return String(error);
        }
      });
    });
    expect(restored.at(-1)).toContain('"name":"model"');
    expect(restored).toEqual(analyzed);
  },
);
