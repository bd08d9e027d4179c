import { runCmdStanStyle } from "../cmdstan/run.js";
import type { BuiltModel } from "../load-model.js";
import { loadEmbeddedProgram } from "./cached-compiler.js";
import { readExecutable } from "./executable.js";

export function runTool([path, ...args]: string[]): Promise<boolean> {
  const { name, stancFlags, hasThreads, program } = readExecutable(path);
  const builtModel: BuiltModel = {
    name,
    stancFlags,
    hasThreads,
    loadProgram: async () => loadEmbeddedProgram(program),
  };
  const [[programPath]] = program.sources;
  return runCmdStanStyle(programPath, args, builtModel);
}
