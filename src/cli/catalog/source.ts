// The commands that work on the text of a program, and the one that installs the tools to build it.
import type { Command } from "../commands.js";
import { MODEL_FLAGS } from "./flags.js";

export const SOURCE_COMMANDS: Readonly<Record<string, Command>> = {
  check: {
    purpose: "Report a program's errors and warnings",
    operand: "MODEL.stan...",
    flags: ["include-path", "json"],
    examples: ["model.stan", "models/*.stan --include-path lib --json"],
    load: () => import("../check.js"),
  },
  compile: {
    purpose: "Write a program as a TypeScript or JavaScript module",
    operand: "MODEL.stan",
    flags: ["output", ...MODEL_FLAGS],
    flagHelp: {
      output: { help: "the module; a .js name also writes its .d.ts", defaultText: "MODEL.ts" },
      data: { help: "data for whose small sizes and flags a bundled module gets faster code" },
    },
    examples: ["model.stan", "model.stan -o model.js", "model.stan --data data.json"],
    load: () => import("../compile.js"),
  },
  format: {
    purpose: "Lay programs out in place, and rewrite their old syntax",
    operand: "MODEL.stan|DIR...",
    flags: ["check", "print", "width", "rename-all", "include-path"],
    examples: ["model.stan", "model.stan --print --width 100", "models --check"],
    load: () => import("../format.js"),
  },
  "install-cmdstan": {
    purpose: "Write a directory that cmdstanr, cmdstanpy and brms accept as CmdStan",
    operand: "[DIRECTORY]",
    flags: [],
    examples: ["~/.stants/cmdstan"],
    load: () => import("../install-cmdstan.js"),
  },
};
