import { Draws } from "../../src/posterior/draws/draws.js";
import { Fit } from "../../src/posterior/fit.js";
import type { RunMetadata } from "../../src/posterior/diagnostics/run-metadata.js";
import { Rng } from "../../src/math/random/rng.js";

type Row = Record<string, number>;

/** A fit with synthetic draws. `createRow` receives the zero-based chain and draw, and the chain's previous row. */
export function createSyntheticFit(
  createRow: (context: { chain: number; draw: number; rng: Rng; last: Row | undefined }) => Row,
  { chains = 4, draws = 500, seed = 1, ...metadata }: { chains?: number; draws?: number } & Partial<RunMetadata> = {},
): Fit {
  const rng = new Rng(seed);
  let columns: string[] = [];
  const tables = Array.from({ length: chains }, (_, chain) => {
    const rows: Row[] = [];
    for (let draw = 0; draw < draws; draw++) rows.push(createRow({ chain, draw, rng, last: rows[draw - 1] }));
    columns = Object.keys(rows[0]);
    return { drawCount: draws, stored: Float64Array.from(rows.flatMap(Object.values)), replay() {} };
  });
  const layout = { columns, storedColumns: Int32Array.from(columns.keys()) };
  return new Fit(new Draws(layout, tables), {
    seed,
    maxTreedepth: 10,
    largeVariables: [],
    chainStatistics: [],
    warnings: [],
    ...metadata,
  });
}

export const getWarningCodes = (fit: Fit) => fit.warnings.map(({ code }) => code);
export const findWarning = (fit: Fit, code: string) => fit.warnings.find((warning) => warning.code === code)!;

export const SCHOOLS_DATA = { J: 8, y: [28, 8, -3, 7, -1, 1, 18, 12], sigma: [15, 10, 16, 11, 9, 11, 10, 18] };

export const createSchoolsProgram = (constraint = "") => `
data { int J; vector[J] y; vector[J] sigma; }
parameters { real mu; real<lower=0> tau; vector${constraint}[J] theta; }
model { mu ~ normal(0, 5); tau ~ cauchy(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, sigma); }
generated quantities { vector[J] log_lik; for (j in 1:J) log_lik[j] = normal_lpdf(y[j] | theta[j], sigma[j]); }`;
