// Writes random likelihoods over rows of data: the shapes that the passes on data, sums and recurrences look for.
//
// An adversarial likelihood also has data with zeros, negatives, ties and integer values, a column `time` with a large
// offset or an extreme scale, and discontinuous uses of sums and quotients.
import { Rng } from "../../src/math/random/rng.js";

/** `time` and the parameters `origin` and `origins` are `shift` plus multiples of `scale`. `n` and `r` are integer-valued. */
const ADVERSARIAL_TERMS = [
  "n[i]",
  "r[i]",
  "(a * r[i])",
  "((time[i] - origin) / scale)",
  "((origin - time[i]) / (scale * s))",
  "((time[i] - origins[g[i]]) / scale)",
  "((time[i] - (origin + scale * a * x[i])) / scale)",
  "((time[i] - origin - scale * c) * inv(scale))",
  "((scale * r[i]) / (scale * s))",
  "floor(n[i] * s / s)",
];
const ADVERSARIAL_PARTS = [
  "target += -mean(time - origin) / scale;",
  "target += sum((time - origins[g]) .* u) / scale * a;",
  "for (i in 1 : N) target += (time[i] - origin + scale * log($P)) / scale;",
  "for (i in 1 : N) target += a * (time[i] / scale) - a * (origin / scale) + log($P);",
  "{ real h = 0; for (i in 1 : N) { h += time[i]; h -= origin; } target += sin(h / scale / 99); }",
  "{ real h = 0; for (i in 1 : N) h = h + (time[i] - origin) - scale * $T; target += tanh(h / scale); }",
  "{ vector[N] h = time; for (i in 1 : N) if (a < 9) h[i] = h[i] - origin + scale * $T; target += sin(h / scale); }",
  "{ vector[N] h = time; h -= origin; u ~ normal(c, s); h += scale * a; target += sin(h / scale); }",
  "time ~ normal(origin, scale * s);",
  "time ~ normal(origins[g] + scale * a * x, scale * s);",
  "time ~ logistic(origin, scale * s);",
  "time ~ student_t(3 + s, origins[g], scale);",
  "(scale * u) ~ normal(scale * (c + X * b), scale * s);",
  "target += -dot_self((time - origin) / (scale * s));",
  "{ vector[N] h = scale * exp(a * x); target += dot_product(h / sum(h), u); }",
  "{ vector[N] h = exp(a * x + log(scale)); target += log1p(dot_product(h * inv(sum(h)), p)); }",
  "{ vector[N] h = s * p; real m = max(h); for (i in 1 : N) if (h[i] / m == 1) target += $T; }",
  "{ vector[N] h = s * p; real m = max(h); for (i in 1 : N) target += step(h[i] / m - 1) * $T; }",
  "target += a * to_int(sum(n));",
  "target += c * floor(sum(n .* r) / 2) + a * ceil(dot_self(n));",
  "if (sum(n - reverse(n)) != 0) target += 100;",
  "{ real h = 0; for (i in 1 : N) { h += n[i]; $S } target += a * trunc(h); }",
  "{ real h = 0; for (i in 1 : N) h += n[i] * (x[i] > a); target += c * floor(h); }",
  "{ real h = 0; for (i in 1 : N) h += 0.1; target += c * floor(h); }",
  "for (i in 1 : N) (r[i] > 0 && y[i]) ~ bernoulli(inv_logit($T) * r[i] / 4);",
  "for (i in 1 : N) (r[i] > 0 ? k[i] : 0) ~ poisson(s * r[i]);",
  "for (i in 1 : N) if (n[i] < 0) p[i] ~ exponential(-s * n[i]);",
  "for (i in 1 : N) target += pow(r[i] * s, 1 + $P) / 99 + pow(s / p[i], n[i]);",
  "for (i in 1 : N) target += log(square(a) * r[i] + (r[i] == 0));",
  "for (i in 1 : N) target += log((scale * p[i]) / (scale * s));",
];

export function createRandomLikelihood(seed: number, isAdversarial = false) {
  const rng = new Rng(seed);
  const drawIndex = (count: number) => Math.floor(rng.uniform() * count);
  const pick = <T>(...items: T[]) => items[drawIndex(items.length)];
  const drawNumber = () => Math.round(200 * rng.uniform() - 100) / 80;
  const createList = <T>(length: number, createElement: () => T) => Array.from({ length }, createElement);
  /** Each capital letter after `$` stands for a new expression or statement from that generator. */
  const expand = (templates: string[], generators: Record<string, () => string>) =>
    pick(...templates).replace(/\$(\w)/g, (_, kind) => generators[kind]());

  function createTerm(depth: number, isInner: boolean): string {
    const generators = {
      T: () => createTerm(depth - 1, isInner),
      P: () => createPositive(depth - 1, isInner),
      C: () => createCondition(isInner),
    };
    const data = ["x[i]", "u[i]", "(0.5 * k[i])", "X[i, 1]", ...(isInner ? ["X[i, t]", "(0.2 * t)", "b[t]"] : [])];
    if (depth <= 0 && isAdversarial && drawIndex(3) === 0) return pick(...ADVERSARIAL_TERMS);
    if (depth <= 0)
      return pick(...data, ...data, "a", "a", "c", "c", "v[g[i]]", "v[g[i]]", pick("(X[i] * b)", "w[i]", "a"));
    const linear = ["($T + $T)", "($T - $T)", "(a * $T)", "($T / s)", "(c + a * x[i])"];
    const other = [
      "($T * $T)",
      "log($P)",
      "log1p(-inv_logit($T))",
      "lgamma($P)",
      "inv_logit($T)",
      "log_sum_exp($T, $T)",
    ];
    return expand(
      [...linear, ...linear, ...other, "($C ? $T : $T)", "($C ? log($P) : log1p($P))", "Phi($T)"],
      generators,
    );
  }

  function createPositive(depth: number, isInner: boolean): string {
    const generators = { T: () => createTerm(depth - 1, isInner), P: () => createPositive(depth - 1, isInner) };
    if (depth <= 0) return pick("s", "s", "p[i]", "exp(v[g[i]])", "1.5");
    return expand(
      ["exp(0.3 * $T)", "($P / $P)", "($P * $P)", "pow($P, inv_logit($T))", "(1 + square($T))", "s"],
      generators,
    );
  }

  const createCondition = (isInner: boolean) =>
    pick("y[i] == 1", "k[i] > 1", "u[i] < 0", "g[i] != 2", "flag", ...(isInner ? ["X[i, t] > 0", "t == k[i]"] : []));

  function createStatement(depth: number, isInner = false): string {
    const generators = {
      T: () => createTerm(drawIndex(3), isInner),
      P: () => createPositive(drawIndex(2), isInner),
      C: () => createCondition(isInner),
      S: () => createStatement(depth - 1, isInner),
      I: () => createStatement(depth - 1, true),
    };
    const sums = [
      "target += $T;",
      "x[i] ~ normal($T, $P);",
      "u[i] ~ normal(c + a * x[i] + v[g[i]], s);",
      "y[i] ~ bernoulli_logit($T);",
      "y[i] ~ bernoulli(inv_logit($T));",
      "k[i] ~ neg_binomial_2_log($T, $P);",
      "k[i] ~ poisson($P);",
      "p[i] ~ weibull(s, $P);",
    ];
    const loops = isInner ? [] : ["for (t in 1 : k[i]) $I", "for (t in 1 : K) $I", "for (t in k[i] + 1 : K) { $I $I }"];
    const name = `r${depth}`;
    const branches = ["if ($C) { $S } else { $S }", "if ($C) { $S }", "{ $S $S }"];
    const local = `{ real ${name} = $T; if ($C) ${name} += $T; target += -square(${name}); $S }`;
    return expand(depth > 0 ? [...branches, ...loops, local] : sums, generators);
  }

  const generators = {
    T: () => createTerm(drawIndex(3), false),
    P: () => createPositive(1, false),
    S: () => createStatement(drawIndex(3)),
  };
  const parts = [
    ...Array(4).fill("for (i in 1 : N) { $S }"),
    "if (flag) for (i in 1 : N) { $S }",
    "{ real h = s; for (i in 1 : N) { h = 0.5 * h + $P; if (y[i] == 1) target += $T - log(h); x[i] ~ normal(c, h); } }",
    "for (j in 1 : 3) { real h = v[j]; for (i in 1 : N) { y[i] ~ bernoulli_logit(h + $T); h += 0.1 * sin($T - h); } }",
    "for (i in 1 : N) { real h = 0; for (t in 1 : K) h += (X[i, t] > 0 ? log_inv_logit(b[t]) : exp(a * b[t] / 9)); target += sin(h + $T); }",
    "for (i in 1 : N) for (j in 1 : flag * 3) for (t in 1 : K) target += sin(w[i] + log1p_exp(b[t] + v[j]) * exp(b[t]));",
    "u ~ normal(c + X * b, s);",
    "u ~ normal_id_glm(X, v[g], b, s);",
    "y ~ bernoulli_logit_glm(X, a, b);",
    "{ vector[N] mu = X * b; for (i in 1 : N) mu[i] += $T; u ~ normal(mu, s); }",
    "{ vector[N] h = w; for (i in 2 : N) h[i] += 0.5 * sin(a * h[i - 1]) + $T; u ~ normal(h, s); }",
    "{ vector[N] h = x; for (i in 3 : N) h[i] = 0.3 * h[i - 1] - 0.2 * sin(c) * h[i - 2] + $T; target += sin(h); }",
    "{ matrix[2, N] h = rep_matrix(a, 2, N); for (i in 2 : N) for (j in 1 : 2) h[j, i] = log_sum_exp(0.4 * h[:, i - 1]) + j * $T; target += sin(h); }",
  ];
  const createPart = () => expand(isAdversarial && drawIndex(2) ? ADVERSARIAL_PARTS : parts, generators);
  const source = `data {
  int N; int K; int flag; array[N] int y, k, g; vector[N] x, u, p, n, r, time; matrix[N, K] X; real shift, scale;
}
parameters {
  real a, c; real<lower=0> s; vector[K] b; vector[3] v; vector[N] w;
  real<offset=shift, multiplier=scale> origin; vector<offset=shift, multiplier=scale>[3] origins;
}
model {\n${createList(1 + drawIndex(2), createPart).join("\n")}\n}
generated quantities {
  vector[N] out, drawn;
  for (i in 1 : N) { out[i] = ${createTerm(2, false)}; drawn[i] = ${pick("0", "normal_rng(a, s)", "exp(normal_rng(0, 1)) + out[i]")}; }
}`;

  const [N, K] = [pick(0, 1, 4, 17, 60, 131, 131, 300), pick(3, 3, 14)];
  // A column takes a few values, or is continuous.
  const createColumn = (createElement = drawNumber) =>
    ((repeatedValues) => createList(N, drawIndex(2) ? createElement : () => pick(...repeatedValues)))(
      createList(2, createElement),
    );
  const columns = createList(
    K,
    createColumn.bind(null, () => drawNumber() / K),
  );
  const [shift, scale] = isAdversarial
    ? pick(
        [0, 1],
        [1.7e12, 1],
        [-4e15, 1],
        [1e6, 1e-3],
        [0, 1e160],
        [0, 1e-160],
        [0, 1e290],
        [0, 1e-290],
        [1e130, 1e120],
      )
    : [0, 1];
  const createValue = isAdversarial && drawIndex(2) ? () => pick(0, 0, -0, 1, -1, 2, 0.5, drawNumber()) : drawNumber;
  const data = {
    ...{ shift, scale, time: createColumn(() => drawIndex(7)).map((steps) => shift + scale * steps) },
    ...{ n: createColumn(() => drawIndex(7) - 3), r: createColumn(() => drawIndex(5)) },
    ...{
      N,
      K,
      flag: Math.min(1, drawIndex(4)),
      y: createList(N, () => drawIndex(2)),
      k: createList(N, () => drawIndex(4)),
      g: createList(N, () => 1 + drawIndex(3)),
    },
    ...{
      x: createColumn(createValue),
      u: createColumn(createValue),
      p: createColumn(() => Math.exp(drawNumber())),
      X: createList(N, () => 0).map((_, i) => columns.map((c) => c[i])),
    },
  };
  return { source, data, drawPoint: () => createList(10 + K + N, () => 0.8 * createValue()) };
}
