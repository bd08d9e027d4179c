// The commands that run the sampler.
import { EXECUTION_OPTIONS, SAMPLE_OPTIONS } from "../../inference/mcmc/options.js";
import type { Command } from "../commands.js";
import { MODEL_FLAGS } from "./flags.js";

const INIT_HELP = { help: "initial values, in one file or one for each chain, or the radius of random ones" };
const VARIABLE_HELP = { help: "summarise only this variable or element" };

export const SAMPLING_COMMANDS: Readonly<Record<string, Command>> = {
  sample: {
    purpose: "Draw from the posterior, print a summary and save the run",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, SAMPLE_OPTIONS, "output", "save", "variable", "quantiles", "json"],
    flagHelp: {
      init: INIT_HELP,
      output: { help: "a new or empty directory for the run", defaultText: "stants-runs/MODEL-1, -2, ..." },
      variable: VARIABLE_HELP,
    },
    examples: ["model.stan --data data.json", "model.stan --data data.json --draws 2500 --seed 1 --output runs/first"],
    load: () => import("../sample.js"),
  },
  resume: {
    purpose: "Finish an interrupted run, with the draws that it would have made",
    operand: "DIR",
    flags: [EXECUTION_OPTIONS, "variable", "quantiles", "json"],
    flagHelp: { variable: VARIABLE_HELP },
    examples: ["stants-runs/model-1"],
    load: () => import("../resume.js"),
  },
  verify: {
    purpose: "Compare a new or saved run with published figures",
    operand: "MODEL.stan|DIR",
    flags: ["expect", ...MODEL_FLAGS, SAMPLE_OPTIONS, "json"],
    requiredFlags: ["expect"],
    flagHelp: {
      init: INIT_HELP,
      chains: { defaultText: `as published, or ${SAMPLE_OPTIONS.chains.default}` },
      warmup: { defaultText: `as published, or ${SAMPLE_OPTIONS.warmup.default}` },
      draws: { defaultText: `as published, or ${SAMPLE_OPTIONS.draws.default}` },
    },
    examples: ["model.stan --data data.json --expect published.json", "stants-runs/model-1 --expect published.json"],
    load: () => import("../verify.js"),
  },
};
