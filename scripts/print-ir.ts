// Prints a program's IR after each step that changes it:
//
//   npx tsx scripts/print-ir.ts MODEL.stan [--procedure gradient] [--after STEP]... [--disable PASS]...
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { checkOrThrow } from "../src/compiler/compile.js";
import { optimizeModule, passObservers } from "../src/ir/optimize.js";
import { printBlocks } from "../src/ir/printer.js";
import { lowerProgram } from "../src/lower/program.js";
import { addFileReader } from "../src/platform/node/check.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    procedure: { type: "string", default: "gradient" },
    after: { type: "string", multiple: true },
    disable: { type: "string", multiple: true },
  },
});
const [path] = positionals;
let previousText = "";
passObservers.add((step, { name, setup, body }) => {
  if (name !== values.procedure || values.after?.includes(step) === false) return;
  const text = printBlocks({ setup, [name]: body });
  if (text !== previousText) console.log(`# after ${step}\n${text}\n`);
  previousText = text;
});
optimizeModule(lowerProgram(checkOrThrow(readFileSync(path, "utf8"), addFileReader({ path })).program), values.disable);
