// The cost of `stants compile` on large programs.
import { globSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { quoteForShell } from "../src/cli/installation/scripts.js";
import { createLargeProgram } from "../test/compiler/large-program.js";
import { getScratchPath, measureMedian, printTable, STANTS, writeScratchFile } from "./support.js";

const TERM_COUNTS = [10, 40, 160];

/** Compiles the selected .stan files of `directory`, which is also the include path, or else generated programs. */
export function measureModules(directory: string | undefined, isSelected: (name: string) => boolean): void {
  const names = directory
    ? globSync("*.stan", { cwd: directory }).sort().filter(isSelected)
    : TERM_COUNTS.map((count) => basename(writeScratchFile(`terms-${count}.stan`, createLargeProgram(count))));
  const root = directory ? resolve(directory) : getScratchPath("");
  const printRow = printTable("Program", "Seconds", "Peak MB", "Module, MB");
  for (const name of names) {
    const command = `${STANTS} compile ${quoteForShell(join(root, name))} -I ${quoteForShell(root)} -o model.ts`;
    const { seconds, megabytes } = measureMedian(() => command);
    printRow(name, seconds, megabytes, statSync(getScratchPath("model.ts")).size / 1e6);
  }
}
