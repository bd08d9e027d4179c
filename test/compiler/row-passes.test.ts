// The passes that simplify the rows of a likelihood. Each program is rewritten, or is one that a rewrite would break, and
// must agree with its unoptimised form.
import { describe, expect, test } from "vitest";
import { passObservers, type PassObserver } from "../../src/ir/optimize.js";
import { printBlocks } from "../../src/ir/printer.js";
import { bind, computeGradient, expectConsistent } from "../stan.js";

const N = 41;
const createColumn = (getValue: (index: number) => number) => Array.from({ length: N }, (_, i) => getValue(i));
const DATA = {
  N,
  x: createColumn((i) => Math.sin(i)),
  y: createColumn((i) => 1 + ((i * i + (i >> 2)) % 4)),
  count: createColumn((i) => (i * i) % 13),
};
const POINT = [0.3, 0.4, -0.6, 0.1, 0.9];

const createSource = (model: string, functions = "") => `
  functions { ${functions} }
  data { int N; vector[N] x; array[N] int y; array[N] int count; }
  parameters { real b; real<lower=0> phi; vector[3] c; }
  model { ${model} }`;

/** Checks the program, and returns whether `pass` changed its gradient. */
async function checkProgram(pass: string, source: string, data: object = DATA) {
  let [previousText, isChanged] = ["", false];
  const observe: PassObserver = (step, { name, body }) => {
    if (name !== "gradient") return;
    const text = printBlocks({ body });
    isChanged ||= step === pass && text !== previousText;
    previousText = text;
  };
  passObservers.add(observe);
  try {
    await expectConsistent(source, data, POINT);
  } finally {
    passObservers.delete(observe);
  }
  return isChanged;
}

const expectFailure = async (source: string, data: object, message: RegExp) => {
  const model = await bind(source, data);
  expect(() => computeGradient(model, POINT)).toThrow(message);
};

describe("tabulate-distinct", () => {
  const PREFIX_SUM = "real prefix(vector v, int k) { if (k == 0) return 0; return sum(v[1:k]); }";
  const PREFIX_MODEL = "for (n in 1:N) x[n] ~ normal(b * prefix(c, y[n] - 1) * x[n], phi);";
  const LOG_GAMMA_MODEL = "for (n in 1:N) target += x[n] * lgamma(abs(count[n] % 50) + phi);";

  test.each([
    "count ~ neg_binomial_2_log(b * x, phi);",
    "for (n in 1:N) if (count[n] > 2) count[n] ~ neg_binomial_2(exp(b * x[n]), phi) T[, 20]; else target += b * x[n];",
    "for (n in 1:N) target += x[n] * lgamma(count[n] + phi) * b + exp(x[n] * b) * lgamma(y[n] * phi);",
    "for (n in 1:N) target += sin(x[n] * b + lgamma(count[n] + phi)) * lgamma(count[n] + phi);",
    "real s = b; for (n in 1:N) { s = 0.5 * s + x[n] * lgamma(count[n] + phi); target += -square(s) / 900; }",
    "for (n in 1:N) { real s = b; for (k in 1:count[n]) s += phi / k; real t = s; for (k in 1:y[n]) s *= 0.1 * x[n]; target += x[n] * t + s; }",
    "vector[4] p = softmax(append_row(c, b)); for (n in 1:N) target += x[n] * log(p[y[n]]);",
    PREFIX_MODEL,
  ])("%s", async (model) => {
    expect(await checkProgram("tabulate-distinct", createSource(model, PREFIX_SUM))).toBe(true);
  });

  test.each([
    "real s = phi; for (n in 1:N) { target += x[n] * lgamma(count[n] + s); s += 0.1 * phi; }",
    "vector[3] v = exp(c); for (n in 1:N) { target += x[n] * lgamma(count[n] + v[1 + y[n] % 3]); v[1 + n % 3] += 0.1 * phi; }",
    "for (n in 1:N) target += x[n] * lgamma(count[n] + y[n] + phi);",
    "vector[N] p = cumulative_sum(exp(b * x)); for (n in 1:N) if (x[n] > 0) target += lgamma(p[n]); else target += log(p[n]);",
  ])("leaves %s", async (model) => {
    expect(await checkProgram("tabulate-distinct", createSource(model))).toBe(false);
  });

  test.each([
    ["extreme", createColumn((i) => [-2147483647, 2147483647, 0, -83, 83][i % 5])],
    ["distinct", createColumn((i) => 83 * i)],
    ["equal", createColumn(() => 7)],
  ])("groups %s keys", async (_, count) => {
    await checkProgram("tabulate-distinct", createSource(LOG_GAMMA_MODEL), { ...DATA, count });
  });

  test("groups no rows", async () => {
    await expectConsistent(createSource(LOG_GAMMA_MODEL), { N: 0, x: [], y: [], count: [] }, POINT);
  });

  test("keeps the checks of what it moves", async () => {
    await expectFailure(createSource(PREFIX_MODEL, PREFIX_SUM), { ...DATA, y: DATA.y.with(30, 9) }, /8.*out of range/);
  });
});

describe("outcomes", () => {
  const STOPPING = `
    real stopping_lpmf(int y, vector eta) {
      vector[4] logs = rep_vector(0, 4);
      int k = 1;
      while (k <= y && k <= 3) {
        logs[k] += log_inv_logit(eta[k]);
        logs[k + 1] = logs[k] - eta[k];
        k += 1;
      }
      return logs[y];
    }`;
  const STOPPING_SOURCE = createSource("for (n in 1:N) y[n] ~ stopping(c - b * x[n]);", STOPPING);
  const SOFTMAX_SOURCE = createSource(
    "for (n in 1:N) { vector[4] p = append_row(b, c * x[n]); target += p[y[n]] - log_sum_exp(p); }",
  );

  test("a while loop that an outcome counts is unrolled", async () => {
    expect(await checkProgram("branch-on-outcomes", STOPPING_SOURCE)).toBe(true);
    await expectConsistent(STOPPING_SOURCE, { ...DATA, y: createColumn(() => 4) }, POINT);
  });

  test("a row's vector is indexed by selects", async () => {
    expect(await checkProgram("select-by-outcomes", SOFTMAX_SOURCE)).toBe(true);
  });

  test("a select sees the vector as it is at the read", async () => {
    const model =
      "for (n in 1:N) { vector[4] p = append_row(b, c * x[n]); p[5 - y[n]] *= phi; real s = p[y[n]]; p[2] = 1; target += s * p[y[n]]; }";
    expect(await checkProgram("select-by-outcomes", createSource(model))).toBe(true);
  });

  test.each([0, 5])("an outcome of %i is an error", async (outcome) => {
    for (const source of [STOPPING_SOURCE, SOFTMAX_SOURCE])
      await expectFailure(
        source,
        { ...DATA, y: DATA.y.with(17, outcome) },
        new RegExp(`index ${outcome} is out of range`),
      );
  });
});

describe("defer-fills", () => {
  const fillSeries =
    "vector[2000] t; int k = 0; while (k < 20 * count[n] + 1 + phi) { k += 1; t[k] = b * x[n] - phi * k / 50; }";

  test.each([
    `for (n in 1:N) { ${fillSeries} target += log_sum_exp(t[1:k]); }`,
    `for (n in 1:N) if (x[n] > b) { ${fillSeries} target += sin(t[k] * t[1]); } else target += b * c[1];`,
    `for (n in 1:N) { ${fillSeries} target += b * (is_nan(t[k + 1]) + is_nan(t[2000]) + is_nan(t[k])); }`,
    "for (n in 1:N) { vector[1500] t = rep_vector(2, 1500); t[100 * count[n] + 1] = b; t[y[n]] *= phi; for (k in 1:700) target += square(t[1501 - 2 * k]) / 999; }",
    "for (n in 1:N) { vector[1500] t = rep_vector(0, 1500); for (k in 1:N) t[100 * count[k] + y[n]] += b * x[k]; target += phi * square(t[100 * count[n] + 1]); }",
  ])("%s", async (model) => {
    expect(await checkProgram("defer-fills", createSource(model))).toBe(true);
  });
});

describe("tabulate-factorials", () => {
  const createSeries = (last: number, term: string) =>
    createSource(`int k = ${last - 4}; while (k < ${last} + phi) { k += 1; target += sin(b) * ${term} / 999; }`);

  test.each([5, 1023, 100000])("has lgamma near %i", async (last) => {
    expect(await checkProgram("tabulate-factorials", createSeries(last, "lgamma(k)"))).toBe(true);
    expect(await checkProgram("tabulate-factorials", createSeries(last, "poisson_lpmf(k | phi)"))).toBe(true);
  });

  test("has the poles at zero and below", async () => {
    expect(await checkProgram("tabulate-factorials", createSeries(1, "is_inf(lgamma(k))"))).toBe(true);
  });
});

describe("forward-columns", () => {
  const fillColumns = "vector[3] d = c; matrix[N, 3] m; for (j in 1:3) for (n in 1:N) m[n, j] = x[n] * d[j] + j;";
  const sumRows = "for (n in 1:N) target += -exp(m[n, 1] * b) - square(m[n, 3] - m[n, 2]) * phi;";

  test("substitutes a product with few columns", async () => {
    expect(
      await checkProgram(
        "forward-columns",
        createSource(`matrix[N, 3] m = rep_matrix(x, 1) * to_matrix(c'); ${sumRows}`),
      ),
    ).toBe(true);
  });

  test.each([
    `${fillColumns} d[1 + y[1] % 3] = b; ${sumRows} target += -dot_self(d);`,
    `${fillColumns} m[y[2], 1] = b; ${sumRows}`,
    `${fillColumns} ${sumRows} for (n in 1:N) target += m[N + 1 - n, 2] * x[n];`,
  ])("leaves %s", async (model) => {
    expect(await checkProgram("forward-columns", createSource(model))).toBe(false);
  });
});

describe("identities", () => {
  test.each([
    "vector[N] mu = inv_logit(b * x); inv_logit(x) ~ beta(mu * phi, (1 - mu) * phi);",
    "exp(x) ~ gamma(phi, phi ./ exp(b * x + c[1]));",
    "for (n in 1:N) target += x[n] * log(exp(b * x[n]) / phi) + log10(phi + x[n] ^ 2) - log2(phi * (2 + x[n]));",
  ])("%s", async (model) => {
    expect(await checkProgram("identities", createSource(model))).toBe(true);
  });

  test("keeps the argument of a discontinuous function exact", async () => {
    const source = createSource("for (n in 1:N) target += b * floor(log10(10 ^ y[n] + 0 * b));");
    expect(await checkProgram("identities", source)).toBe(false);
  });
});
