// The commands that read saved draws.
import type { Command } from "../commands.js";

export const RESULT_COMMANDS: Readonly<Record<string, Command>> = {
  summary: {
    purpose: "Summarise a saved run, or CSV files of draws",
    operand: "DIR|CSV...",
    flags: ["variable", "quantiles", "json"],
    examples: ["stants-runs/model-1", "output_1.csv output_2.csv --variable theta --quantiles 0.05,0.95"],
    load: () => import("../summary.js"),
  },
  loo: {
    purpose: "Score predictions by WAIC and PSIS leave-one-out cross-validation",
    operand: "DIR|CSV...",
    flags: ["variable", "json"],
    flagHelp: { variable: { help: "the pointwise log-likelihood", defaultText: "log_lik" } },
    examples: ["stants-runs/model-1 --variable log_lik", "stants-runs/pooled-1 stants-runs/hierarchical-1"],
    load: () => import("../loo.js"),
  },
  report: {
    purpose: "Write a run's summary, diagnostics and plots as one HTML file",
    operand: "DIR|CSV...",
    flags: ["output", "variable", "quantiles", "log-lik"],
    flagHelp: {
      output: { help: "the file to write", defaultText: "report.html, in the run directory if there is one" },
      quantiles: { defaultText: "0.025,0.5,0.975" },
    },
    examples: ["stants-runs/model-1", "output_1.csv output_2.csv --variable mu,tau -o fit.html"],
    load: () => import("../report.js"),
  },
};
