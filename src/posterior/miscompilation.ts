// The fallback and the warning for a model whose optimised form fails translation validation against its reference
// form.
import type { Model } from "../runtime/model.js";
import type { Warning } from "./diagnostics/warning.js";

/** Binds the reference form, to run instead of `model`. */
export const bindReplacement = <Name extends string>(model: Model<Name>, mismatch: string): Model<Name> =>
  Object.assign(model.bindReference!()!, { mismatch });

/** `mismatch` is that of the model that gave the result. */
export function createMismatchWarnings(mismatch: string | undefined): Warning[] {
  if (mismatch === undefined) return [];
  const message =
    `The optimised code disagreed with the program as written: ${mismatch}. These results come from the unoptimised ` +
    "code, so they are unaffected, but took longer. This is a bug in stants: please report it, with the program and data.";
  return [{ code: "miscompilation", message }];
}
