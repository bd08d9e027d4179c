// A scale that the posterior does not determine. In the program's coordinates its funnel would cause divergences. A
// reparameterised chain can instead mix well over the whole range that rounding leaves it, and pass every other test.
import type { Draws } from "../draws/draws.js";
import { variance } from "../statistics/moments.js";
import { getCandidateParameters } from "./candidate-parameters.js";
import type { RunMetadata } from "./run-metadata.js";
import type { Warning } from "./warning.js";

/** The log of a half-Cauchy variable has a standard deviation of 1.6, and that of a product of three 2.7. */
const MAX_LOG_DEVIATION = 6;

export function* getUnboundedScaleWarnings(draws: Draws, metadata: RunMetadata): Generator<Warning> {
  const names = metadata.chainStatistics.flatMap(({ reparameterized = [] }) =>
    reparameterized.flatMap(({ hyperparameters }) => hyperparameters),
  );
  if (names.length === 0) return;
  for (const { name, sample } of getCandidateParameters(draws, { ...metadata, parameters: names })) {
    // The variance is NaN unless every draw is positive.
    if (!(variance(sample.map(Math.log)) > MAX_LOG_DEVIATION ** 2)) continue;
    const range = [Math.min(...sample), Math.max(...sample)].map((value) => value.toExponential(0)).join(" to ");
    yield {
      code: "unbounded-scale",
      message: `The draws of ${name} range from ${range}, so the posterior is improper or nearly so, and the estimates depend on rounding or on the far tail of a prior. Give ${name} a prior that excludes implausible values.`,
      variables: [name],
    };
    return;
  }
}
