// `output profile_file`. As in CmdStan, it is written only if a `profile` block has run.
import { formatGeneral } from "../../io/number-format.js";
import { formatProfileCsv, type ThreadTimings } from "../../io/profile-csv.js";
import type { Model } from "../../runtime/model.js";
import { sumTimings, type ProfileTiming } from "../../runtime/profile/timing.js";
import { StantsError } from "../../support/errors.js";
import { printProfileTable } from "../profile-table.js";
import type { MethodRun } from "./method-run.js";

const ARGUMENT = "output profile_file";

function reservePath(run: MethodRun): void {
  try {
    run.files.reserve([run.globalArgs.getText(ARGUMENT)]);
  } catch (error) {
    if (error instanceof StantsError) error.message = error.message.replace('"output file=', `"${ARGUMENT}=`);
    throw error;
  }
}

/** Throws before the run if `model` has `profile` blocks, and the file that the user named may not be written. */
export function reserveProfileFile(run: MethodRun, model: Model): void {
  if (model.serialized.instrumentedForm && run.globalArgs.isGiven(ARGUMENT) && run.globalArgs.getText(ARGUMENT))
    reservePath(run);
}

/** If the file cannot be written, as in a read-only directory, it warns and the run keeps its other results. */
export function reportThreadProfiles(run: MethodRun, threads: readonly ThreadTimings[]): void {
  const totals = sumTimings(threads.flatMap(({ profiles }) => profiles));
  const path = run.globalArgs.getText(ARGUMENT);
  if (run.isDirect) printProfileTable(totals);
  if (totals.length === 0 || !path) return;
  try {
    if (!run.globalArgs.isGiven(ARGUMENT)) reservePath(run);
    run.files.writeText(
      path,
      formatProfileCsv(threads, (seconds) => formatGeneral(seconds, run.significantDigits)),
    );
  } catch (error) {
    if (!(error instanceof StantsError)) throw error;
    console.error(`Warning: the timings of the profile blocks are not saved. ${error.message}`);
  }
}

export const reportProfiles = (run: MethodRun, profiles: readonly ProfileTiming[]): void =>
  reportThreadProfiles(run, [{ threadId: run.id, profiles }]);
