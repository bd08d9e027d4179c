import { readFit } from "../platform/node/saved-run.js";
import type { CommandHandler } from "./commands.js";
import { parseProbabilities, parseVariables } from "./options.js";
import { printSummary } from "./output.js";

export const runCommand: CommandHandler = async (paths, options) => {
  const variables = parseVariables(options);
  const probabilities = parseProbabilities(options);
  const fit = await readFit(paths, { variables: variables ?? [] });
  const runFields = { chains: fit.chains, draws: fit.drawsPerChain };
  printSummary(fit.summary({ variables, probabilities }), options.json, runFields, !variables);
  return true;
};
