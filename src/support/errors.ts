// The errors that users can cause at run time. Anything else that is thrown is a bug in stants.

/** An error in the user's input. Its message is complete, and is shown without a stack trace. */
export class StantsError extends Error {
  override name = "StantsError";
}

/** Draws cannot be saved. It ends the whole run, since every other chain would fail in the same way. */
export class StorageError extends StantsError {
  override name = "StorageError";
}

/** No initial point has a finite log density and gradient. */
export class InitializationError extends StantsError {}

/** A data variable that failed validation. The API exports it as `DataFault`. */
export interface VariableError {
  readonly variable: string;
  readonly message: string;
}

/** The data cannot be read, or do not match the program's declarations. */
export class DataError extends StantsError {
  override name = "DataError";

  /** `faults` has one entry for each variable that `message` lists. */
  constructor(
    message: string,
    readonly faults: readonly VariableError[] = [],
  ) {
    super(message);
  }
}

/** A Stan statement failed. */
export abstract class EvaluationError extends StantsError {
  /** Such as "line 12". Library code leaves it unset, and `translateError` attaches it. */
  sourceLocation: string | undefined;

  /** `reason` is the message without its values, so that repeats of one failure can be counted together. */
  constructor(
    message: string,
    readonly reason: string = message,
  ) {
    super(message);
  }

  /** Adds `sourceLocation` and `functionName` to the message, unless an inner statement has attached its location. */
  attachLocation(sourceLocation: string, functionName?: string): this {
    if (this.sourceLocation !== undefined || sourceLocation === "") return this;
    this.sourceLocation = sourceLocation;
    this.message = `${functionName ? `${functionName}: ` : ""}${this.message} (${sourceLocation})`;
    return this;
  }
}

/** The density is undefined at this point, as with a negative scale or `reject`. A sampler rejects the proposal. */
export class Rejection extends EvaluationError {
  override name = "Rejection";
}

/** An error in the program, such as an index out of range, a size mismatch or `fatal_error`. It ends the run. */
export class ProgramError extends EvaluationError {
  override name = "ProgramError";
}

/** The evaluation needs more heap or stack than there is. */
export class ResourceLimitError extends ProgramError {}
