// Simulation-based calibration (Talts and others, arXiv:1804.06788): when the data are simulated from the prior, the
// true value's rank among the posterior's draws is uniform.
import { expect } from "vitest";
import { compile } from "../src/platform/node/compile.js";
import { sample } from "../src/platform/node/sample.js";

const BIN_COUNT = 10;
/** The 0.999 quantile of chi-squared with 9 degrees of freedom. */
const CRITICAL_VALUE = 27.88;

/**
 * `source` simulates in `transformed data`, and generates four indicators `below` of a draw under the true value.
 * Returns the report of each run.
 */
export async function expectUniformRanks(source: string, runCount: number, options = {}) {
  const program = await compile(source);
  const histograms = [1, 2, 3, 4].map(() => Array(BIN_COUNT).fill(0));
  const reports = [];
  for (let seed = 1; seed <= runCount; seed++) {
    using model = program.bind({}, { seed });
    const fit = await sample(model, { chains: 1, draws: 2 * BIN_COUNT - 1, thin: 6, seed, threads: 1, ...options });
    histograms.forEach((counts, k) => counts[fit.draws(`below.${k + 1}`)[0].reduce((a, b) => a + b) >> 1]++);
    reports.push(fit.reports[0]);
  }
  const expected = runCount / BIN_COUNT;
  for (const counts of histograms)
    expect(
      counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0),
      `${counts}`,
    ).toBeLessThan(CRITICAL_VALUE);
  return reports;
}
