import type { Block } from "../statement.js";

/** The result of a pass that builds tables from the data. `body` uses the values of `setup`, which count as data. */
export interface SetupResult {
  readonly setup: Block;
  /** The first id after those of the setup's values. */
  readonly firstNonDataId: number;
  readonly body: Block;
}
