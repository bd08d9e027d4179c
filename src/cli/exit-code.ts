import { StantsError } from "../support/errors.js";
import { UsageError } from "./options.js";
import { handleWriteErrors } from "./standard-streams.js";

/**
 * `action` resolves to an exit code, or to whether it succeeded. `usageHint` follows the message of a `UsageError`. An
 * error other than that or a `StantsError` is a bug in stants, and is rethrown with its stack trace.
 */
export async function runToExitCode(action: () => Promise<boolean | number>, usageHint?: string): Promise<number> {
  handleWriteErrors();
  try {
    const outcome = await action();
    return typeof outcome === "number" ? outcome : Number(!outcome);
  } catch (error) {
    if (error instanceof UsageError) {
      console.error(usageHint ? `${error.message}\n${usageHint}` : error.message);
      return 2;
    }
    if (!(error instanceof StantsError)) throw error;
    console.error(error.message);
    return 1;
  }
}
