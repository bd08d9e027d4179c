// The format of a built model: a shell script that starts an installation, whose last line is the program as JSON.
// It holds source text and no generated code, so any later release can run it.
import type { EmbeddedProgram } from "../../abi/embedded-program.js";
import { readText } from "../../io/run/files.js";
import { StantsError } from "../../support/errors.js";
import { formatInfo } from "../cmdstan-version.js";
import { formatLauncherCall, quoteForShell } from "./scripts.js";

const FORMAT_VERSION = 1;
const REBUILD_ADVICE = "Rebuild the model: force_recompile = TRUE in R, or force_compile=True in Python.";

export interface Executable {
  readonly name: string;
  readonly stancFlags: string;
  readonly hasThreads: boolean;
  readonly program: EmbeddedProgram;
}

/** The script answers `info` itself, since clients ask before every run. The shell never reads as far as the JSON. */
export const formatExecutable = (
  executable: Executable,
  installationDirectory: string,
  makeOptions: readonly string[],
): string => `#!/bin/sh
# A Stan model that was built by stants. It takes CmdStan's arguments.
if [ "$*" = info ]; then
  printf '%s\\n' ${quoteForShell(formatInfo(executable.hasThreads, makeOptions))}
  exit
fi
${formatLauncherCall(
  [quoteForShell(installationDirectory), '"$CMDSTAN"', '"$HOME/.stants/cmdstan"'],
  'run "$0" "$@"',
  `This model was built by stants in ${installationDirectory}, which has been moved or removed. ${REBUILD_ADVICE}`,
)}
#${JSON.stringify({ formatVersion: FORMAT_VERSION, ...executable })}
`;

export function readExecutable(path: string): Executable {
  const text = readText(path);
  let contents: Executable & { readonly formatVersion: number };
  try {
    contents = JSON.parse(text.slice(text.lastIndexOf("\n#") + 2));
  } catch {
    throw new StantsError(`Error: ${path} is corrupt. ${REBUILD_ADVICE}`);
  }
  if (contents.formatVersion !== FORMAT_VERSION)
    throw new StantsError(`Error: ${path} was built by a later version of stants. ${REBUILD_ADVICE}`);
  return contents;
}
