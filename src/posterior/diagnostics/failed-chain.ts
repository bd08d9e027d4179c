// The warning about a chain that ended with an error.
import type { Warning } from "./warning.js";

export function createFailedChainWarning(chain: number, message: string, isOmitted = true): Warning {
  return {
    code: "failed-chain",
    message:
      `Chain ${chain} failed${isOmitted ? ", and is left out" : ""}. The draws may miss the part of the posterior where that ` +
      `happened: fix the cause before you rely on them.\n  ${message.replaceAll("\n", "\n  ")}`,
  };
}
