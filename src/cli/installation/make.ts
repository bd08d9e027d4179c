// The recipe of the makefile's rules for models. Its inputs are the environment variables that the makefile exports.
import { basename, resolve } from "node:path";
import { readText, runFileAction } from "../../io/run/files.js";
import { writeFileAtomically } from "../../platform/node/atomic-write.js";
import type { EmbeddedProgram } from "../../abi/embedded-program.js";
import { loadEmbeddedProgram } from "./cached-compiler.js";
import { formatExecutable } from "./executable.js";
import { checkProgram } from "./stanc/check.js";
import { runTool as runStanc } from "./stanc/main.js";
import { printStancMessages, withStancErrors } from "./stanc/messages.js";
import { parseStancArguments, splitFlags } from "./stanc/options.js";

const WARNINGS_BY_OPTION: Readonly<Record<string, string>> = {
  STAN_OPENCL: "stants runs on the CPU",
  STAN_MPI: "stants runs map_rect on threads",
  USER_HEADER: "stants compiles no C++",
};

/** The identifier that stanc derives from `name`. */
const toIdentifier = (name: string): string =>
  name
    .replaceAll("-", "_")
    .replace(/\W/gu, (character) => Array.from(Buffer.from(character), (byte) => `x${byte}`).join(""))
    .replace(/^\d/, "_$&");

export async function runTool(): Promise<boolean | number> {
  const { STANTS_TARGET: target = "", STANTS_STANCFLAGS = "", STANTS_OPTIONS = "" } = process.env;
  const [flags, makeOptions] = [splitFlags(STANTS_STANCFLAGS), STANTS_OPTIONS.split(" ")];
  if (target.endsWith(".hpp")) return runStanc([...flags, `--o=${target}`, "--", target.replace(/hpp$/, "stan")]);

  const path = `${target}.stan`;
  const options = parseStancArguments([...flags, "--", path]);
  const name = options.name ?? `${basename(target)}_model`;
  // cmdstanr builds a copy that has a random name, and passes the original's in --name.
  const label = options["filename-in-msg"] ?? (name.endsWith("_model") ? name.replace(/_model$/, ".stan") : path);
  return withStancErrors(async () => {
    const source = readText(path);
    const { includes, warnings } = await checkProgram(source, {
      ...options,
      "filename-in-msg": label,
      "allow-undefined": undefined,
    });
    const program: EmbeddedProgram = { sources: [[label, source], ...includes], includePaths: options.includePaths };
    // This finds the features that stants does not support.
    loadEmbeddedProgram(program);
    printStancMessages(warnings);
    for (const [option, reason] of Object.entries(WARNINGS_BY_OPTION))
      if (makeOptions.includes(option)) console.error(`Warning: ${option} has no effect: ${reason}.`);
    const executable = {
      name: toIdentifier(name),
      stancFlags: flags.join(" "),
      hasThreads: makeOptions.includes("STAN_THREADS"),
      program,
    };
    const text = formatExecutable(executable, resolve(import.meta.dirname, "../.."), makeOptions);
    runFileAction(`write ${target}`, () => writeFileAtomically(target, text, 0o777));
    console.log(`--- Built ${target} with stants ---`);
  });
}
