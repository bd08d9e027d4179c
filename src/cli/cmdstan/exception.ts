// How a built model reports an error: our message, with the words of CmdStan's that clients and scripts look for.
import { DataError, InitializationError } from "../../support/errors.js";

/** cmdstanpy filters a message line by line. */
export const joinLines = (message: string): string => message.replace(/\s*\n\s*/g, " ");

function formatMissingVariable({ message }: DataError): string {
  const [, name] = /^ +(\w+) is missing: /m.exec(message) ?? [];
  return name ? `variable does not exist; processing stage=data initialization; variable name=${name}; ` : "";
}

/** brms hides standard error by default, so a client gets the error on standard output too. */
export function printException(error: Error, prefix = ""): void {
  const message = prefix + (error instanceof DataError ? formatMissingVariable(error) : "") + joinLines(error.message);
  const isInitialization = error instanceof InitializationError;
  if (!process.stdout.isTTY)
    console.log(`${isInitialization ? "Rejecting initial value:" : "The run failed:"} ${message}`);
  console.error(`Exception: ${message}${isInitialization ? "\nInitialization failed." : ""}`);
}
