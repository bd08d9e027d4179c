import { resolve } from "node:path";
import { StantsError } from "../support/errors.js";
import { CMDSTAN_VERSION } from "./cmdstan-version.js";
import type { CommandHandler } from "./commands.js";
import { writeInstallation } from "./installation/install.js";
import { getDefaultDirectory, quoteForShell } from "./installation/scripts.js";

export const runCommand: CommandHandler = async ([operand]) => {
  if (process.platform === "win32")
    throw new StantsError(
      "install-cmdstan does not support Windows, where the clients need native .exe files. Run it, and R or Python, in WSL.",
    );
  const directory = resolve(operand ?? getDefaultDirectory());
  writeInstallation(directory);
  // A JSON string is also a string literal of R and of Python.
  const literal = JSON.stringify(directory);
  console.log(`Installed stants with the interface of CmdStan ${CMDSTAN_VERSION} in ${directory}. Select it with one of:

  R       cmdstanr::set_cmdstan_path(${literal})
  Python  cmdstanpy.set_cmdstan_path(${literal})
  Shell   export CMDSTAN=${quoteForShell(directory)}

A model that CmdStan has already built stays CmdStan's until you rebuild it or delete its executable.
The directory has its own copy of stants, so run this command again after an upgrade.`);
  return true;
};
