/**
 * A program in the style of a modelling package: `termCount` optional terms, each with its own flag, sizes, parameters,
 * prior and outputs.
 */
export function createLargeProgram(termCount: number): string {
  const repeat = (format: (k: number) => string) => Array.from({ length: termCount }, (_, k) => format(k)).join("\n");
  return `functions {
      vector standardize(vector v) { return (v - mean(v)) / sqrt(1 + dot_self(v)); }
      real weight(real x, int power) { return power == 0 ? 1 : inv_logit(x) * weight(x, power - 1); }
    }
    data { int N; vector[N] y; ${repeat((k) => `int<lower=0, upper=2> kind${k}; int K${k}; matrix[N, K${k}] X${k};`)} }
    parameters { real<lower=0> sigma; ${repeat((k) => `vector[K${k}] z${k}; real<lower=0> tau${k};`)} }
    transformed parameters { ${repeat((k) => `vector[K${k}] b${k} = tau${k} * z${k};`)} }
    model {
      vector[N] eta = rep_vector(0, N);
      ${repeat(
        (k) => `if (kind${k} == 1) eta += X${k} * b${k};
        else if (kind${k} == 2) eta += weight(tau${k}, 2) * standardize(X${k} * b${k});
        z${k} ~ std_normal(); tau${k} ~ student_t(3, 0, ${k + 1});`,
      )}
      y ~ student_t(4, eta, sigma);
    }
    generated quantities { ${repeat((k) => `vector[K${k}] c${k} = b${k} + normal_rng(0, tau${k});`)} }`;
}

export function createLargeProgramData(termCount: number, rowCount = 15) {
  const createRows = <T>(create: (n: number) => T) => Array.from({ length: rowCount }, (_, n) => create(n));
  const terms = Array.from({ length: termCount }, (_, k) => ({
    [`kind${k}`]: k % 3,
    [`K${k}`]: 2,
    [`X${k}`]: createRows((n) => [Math.sin(n + k), Math.cos(n * k)]),
  }));
  return Object.assign({ N: rowCount, y: createRows((n) => Math.sin(3 * n)) }, ...terms);
}
