import { StantsError } from "../../support/errors.js";

/** A packed triangular matrix of this size takes 100 MB. */
const MAX_DENSE_DIMENSION = 5000;

/** Throws if `algorithm`, which stores a dense matrix, cannot take `dimension` parameters. */
export function checkDenseDimension(dimension: number, algorithm: string, alternative: string): void {
  if (dimension > MAX_DENSE_DIMENSION)
    throw new StantsError(
      `${algorithm} takes at most ${MAX_DENSE_DIMENSION} parameters, but the model has ${dimension}. Use ${alternative}.`,
    );
}
