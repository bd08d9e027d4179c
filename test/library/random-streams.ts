import { createHash } from "node:crypto";
import { cases } from "./generator-cases.js";

const INT_ARGUMENT_COUNTS = { binomial: 1, beta_binomial: 1, hypergeometric: 3, discrete_range: 2 };

const formatCall = (name: string, args: number[]) =>
  `${name}_rng(${args.map((x, k) => (k < INT_ARGUMENT_COUNTS[name] ? (x < 0 ? `${x + 1} - 1` : x) : x.toExponential()))})`;

/** The last calls have random arguments, and those of containers use the generators that Stan does not name. */
export const CALLS = [
  ...Object.entries(cases).flatMap(([name, argumentLists]) => argumentLists.map((args) => formatCall(name, args))),
  "gamma_rng(square(normal_rng(1, 2)), 1)",
  "poisson_log_rng(normal_rng(1, 2))",
  "binomial_rng(discrete_range_rng(0, 100), uniform_rng(0, 1))",
  "round(1e6 * dirichlet_rng([0.1, 2, 30]')[2])",
  "lkj_corr_cholesky_rng(3, 0.7)[3, 2]",
];

/** All calls share one stream, so each also checks how many numbers the previous ones took from it. */
export const SOURCE = `data { int N; } generated quantities { matrix[N, ${CALLS.length}] draws;
  ${CALLS.map((call, k) => `for (n in 1 : N) draws[n, ${k + 1}] = ${call};`).join("\n")} }`;

/** Returns a digest of the bits of each call's draws. */
export function computeDigests(model, seed: number): Record<string, string> {
  const row = model.constrain([], { seed });
  const drawCount = row.length / CALLS.length;
  const computeDigest = (k: number) =>
    createHash("sha256")
      .update(row.subarray(k * drawCount, (k + 1) * drawCount))
      .digest("hex")
      .slice(0, 12);
  return Object.fromEntries(CALLS.map((call, k) => [call, computeDigest(k)]));
}
