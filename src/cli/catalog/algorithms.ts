// The commands for Stan's algorithms other than sampling.
import { VARIATIONAL_OPTIONS } from "../../inference/advi/options.js";
import { RUN_OPTIONS } from "../../inference/common-options.js";
import { GRADIENT_CHECK_OPTIONS } from "../../inference/gradient-check/options.js";
import { LAPLACE_OPTIONS } from "../../inference/laplace/options.js";
import { LOG_PROB_OPTIONS } from "../../inference/log-prob/options.js";
import { OPTIMIZE_OPTIONS } from "../../inference/optimize/options.js";
import { PATHFINDER_OPTIONS } from "../../inference/pathfinder/options.js";
import type { Command } from "../commands.js";
import { MODEL_FLAGS } from "./flags.js";

const OUTPUT_FLAGS = ["output", "variable", "quantiles", "json"] as const;

const createOutputHelp = (command: string, help = "a new CSV file"): Command["flagHelp"] => ({
  output: { help, defaultText: `stants-runs/MODEL-${command}-1.csv, -2.csv, ...` },
  variable: { help: "print only this variable or element" },
});

export const ALGORITHM_COMMANDS: Readonly<Record<string, Command>> = {
  optimize: {
    purpose: "Find the parameters of highest density",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, OPTIMIZE_OPTIONS, "output", "variable", "json"],
    flagHelp: createOutputHelp("optimize"),
    examples: ["model.stan --data data.json", "model.stan --data data.json --jacobian --output mode.csv"],
    load: () => import("../algorithms/optimize.js"),
  },
  laplace: {
    purpose: "Draw from a normal approximation at the mode",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, LAPLACE_OPTIONS, "diagnostic-file", ...OUTPUT_FLAGS],
    flagHelp: {
      ...createOutputHelp("laplace"),
      "diagnostic-file": { help: "a new JSON file for the log density, gradient and Hessian at the mode" },
    },
    examples: ["model.stan --data data.json", "model.stan --data data.json --mode mode.csv --draws 4000"],
    load: () => import("../algorithms/laplace.js"),
  },
  pathfinder: {
    purpose: "Draw from approximations along several paths of the optimiser",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, PATHFINDER_OPTIONS, ...OUTPUT_FLAGS],
    flagHelp: {
      ...createOutputHelp("pathfinder"),
      init: { help: "initial values, in one file or one for each path, or the radius of random ones" },
    },
    examples: ["model.stan --data data.json", "model.stan --data data.json --num-paths 16 --history-size 50 --seed 1"],
    load: () => import("../algorithms/pathfinder.js"),
  },
  variational: {
    purpose: "Draw from a normal approximation fitted by ADVI",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, VARIATIONAL_OPTIONS, "diagnostic-file", ...OUTPUT_FLAGS],
    flagHelp: {
      ...createOutputHelp("variational"),
      "diagnostic-file": { help: "a new CSV file for the estimates of the ELBO" },
    },
    examples: ["model.stan --data data.json", "model.stan --data data.json --algorithm fullrank --tol-rel-obj 0.001"],
    load: () => import("../algorithms/variational.js"),
  },
  generate: {
    purpose: "Compute a program's generated quantities for saved draws",
    operand: "MODEL.stan DIR|CSV...",
    flags: [...MODEL_FLAGS, RUN_OPTIONS, ...OUTPUT_FLAGS],
    flagHelp: createOutputHelp("generate", "a new CSV file; several chains add _1, _2, ..."),
    examples: [
      "predict.stan stants-runs/model-1 --data new.json",
      "predict.stan output_1.csv output_2.csv --data new.json -o predictions.csv",
    ],
    load: () => import("../algorithms/generate.js"),
  },
  "log-prob": {
    purpose: "Compute the log density and its gradient at given points",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, LOG_PROB_OPTIONS, RUN_OPTIONS, "output", "json"],
    flagHelp: { seed: { help: "the seed of random transformed data" }, output: { help: "also write a new CSV file" } },
    examples: [
      "model.stan --data data.json --constrained-params point.json",
      "model.stan --data data.json --constrained-params chain-1.csv --no-jacobian --output lp.csv",
    ],
    load: () => import("../algorithms/log-prob.js"),
  },
  diagnose: {
    purpose: "Compare the gradient with finite differences",
    operand: "MODEL.stan",
    flags: [...MODEL_FLAGS, GRADIENT_CHECK_OPTIONS, "json"],
    flagHelp: { init: { help: "the point, or the radius of a random one on the unconstrained scale" } },
    examples: ["model.stan --data data.json", "model.stan --data data.json --init point.json --epsilon 1e-5"],
    load: () => import("../algorithms/diagnose.js"),
  },
};
