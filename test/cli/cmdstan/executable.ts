// Runs a program as a built model, in this process.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { runCmdStanStyle } from "../../../src/cli/cmdstan/run.js";
import { compileFile } from "../../../src/platform/node/compile.js";
import { createScratchDirectory } from "../../scratch.js";

export function createExecutableFixture() {
  const { directory, write } = createScratchDirectory();
  /** "@" in `line` stands for the scratch directory. */
  async function runExecutable(source: string, line: string, loadProgram?) {
    const path = write("program.stan", source);
    const builtModel = {
      name: "m_model",
      stancFlags: "--O1",
      hasThreads: false,
      loadProgram: loadProgram ?? (() => compileFile(path)),
    };
    const output = { stdout: "", stderr: "" };
    const spies = [
      vi.spyOn(console, "log").mockImplementation((text) => (output.stdout += `${text}\n`)),
      vi.spyOn(console, "error").mockImplementation((text) => (output.stderr += `${text}\n`)),
    ];
    try {
      const words = line.split(" ").map((word) => word.replaceAll("@", `${directory}/`));
      const succeeded = await runCmdStanStyle(path, line ? words : [], builtModel);
      return { succeeded, ...output };
    } finally {
      spies.forEach((spy) => spy.mockRestore());
    }
  }
  const readText = (name: string) => readFileSync(join(directory, name), "utf8");
  const readCsv = (name: string) => {
    const [columns, ...rows] = readText(name)
      .match(/^[^#\n].*/gm)!
      .map((row) => row.split(","));
    return { columns, rows: rows.map((row) => row.map(Number)) };
  };
  return { directory, write, runExecutable, readText, readCsv };
}
