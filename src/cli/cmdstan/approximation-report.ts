import type { Approximation } from "../../inference/common/approximation.js";
import type { OptionTable } from "../../support/options.js";
import { printSummary } from "../output.js";
import type { MethodRun } from "./method-run.js";
import { renameOptions } from "./method-warnings.js";

/** A built model logs only the warnings: a client computes its own summary. `table` is the method's options. */
export function reportApproximation(run: MethodRun, fit: Approximation, table: OptionTable): void {
  if (!run.isDirect) return run.warn(renameOptions(fit.warnings, table));
  run.log("");
  printSummary(fit.summary(), false, {});
}
