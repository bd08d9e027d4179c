import type { Warning } from "../../posterior/diagnostics/warning.js";
import type { OptionTable } from "../../support/options.js";

/** Replaces the library's names for the options of `table`, such as historySize, by those of CmdStan's arguments. */
export const renameOptions = (warnings: readonly Warning[], table: OptionTable): Warning[] =>
  warnings.map((warning) => ({
    ...warning,
    message: warning.message.replace(/\b[a-z]+[A-Z]\w*/g, (word) => table[word]?.cmdStan?.split(" ").at(-1) ?? word),
  }));
