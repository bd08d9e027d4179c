// Generators of programs that each grow along one dimension. All declare the parameter `p`.

const joinRange = (n: number, createItem: (i: number) => string, separator = " ") =>
  Array.from({ length: n }, (_, i) => createItem(i + 1)).join(separator);
const createModelSource = (body: string, before = "") => `${before} parameters { real p; } model { ${body} }`;
const createCallChain = (n: number, body: (i: number) => string) =>
  createModelSource(
    `target += f${n}(p);`,
    `functions { real f0(real x) { return sin(x); } ${joinRange(n, (i) => `real f${i}(real x) { return ${body(i)}; }`)} }`,
  );

/** Programs whose tree depth is `n`. */
export const DEEP_PROGRAMS: Record<string, (n: number) => string> = {
  sum: (n) => createModelSource(`target += ${joinRange(n, (i) => `sin(p * ${i})`, " + ")};`),
  "vector sum": (n) =>
    createModelSource(`vector[20] v = rep_vector(p, 20); target += ${joinRange(n, (i) => `${i} * v`, " + ")};`),
  negations: (n) => createModelSource(`target += ${"-".repeat(n)}p;`),
  powers: (n) => createModelSource(`target += p${"^p".repeat(n)};`),
  "or-chain": (n) => createModelSource(`if (${joinRange(n, (i) => `p > ${i}`, " || ")}) target += p;`),
  conditionals: (n) => createModelSource(`target += ${joinRange(n, (i) => `p > ${n - i} ? ${i} * p :`)} p;`),
  "else-ifs": (n) =>
    createModelSource(`${joinRange(n, (i) => `if (p > ${n - i}) target += ${i} * p; else`)} target += p;`),
  "unbraced ifs": (n) => createModelSource(`${joinRange(n, (i) => `if (p < ${i})`)} target += p;`),
  "inner conditionals": (n) =>
    createModelSource(`target += ${joinRange(n, (i) => `p < ${i} ?`)} p${" : 0".repeat(n)};`),
  "early returns": (n) =>
    createModelSource(
      "target += f(p);",
      `functions { real f(real x) { ${joinRange(n, (i) => `if (x > ${n - i}) return ${i} * x;`)} return x; } }`,
    ),
  "call chain": (n) => createCallChain(n, (i) => `sin(f${i - 1}(x))`),
};

/** Programs whose bracket depth is `n`. */
export const BRACKETED_PROGRAMS: Record<string, (n: number) => string> = {
  parentheses: (n) => createModelSource(`target += ${"(".repeat(n)}p${")".repeat(n)};`),
  calls: (n) => createModelSource(`target += ${"sin(".repeat(n)}p${")".repeat(n)};`),
  "vector calls": (n) => createModelSource(`target += ${"softmax(".repeat(n)}rep_vector(p, 20)${")".repeat(n)};`),
  blocks: (n) => createModelSource(`${"{".repeat(n)}target += p;${"}".repeat(n)}`),
  loops: (n) =>
    createModelSource(
      `real x = p; ${joinRange(n, (i) => `for (i${i} in 1:N) {`)} x = sin(x); ${"}".repeat(n)} target += x;`,
      "data { int N; }",
    ),
  whiles: (n) =>
    createModelSource(`real x = p; ${"while (x < 1) {".repeat(n)} x += exp(x); ${"}".repeat(n)} target += x;`),
};

/** Programs with `n` sibling statements, elements or functions. */
export const LONG_PROGRAMS: Record<string, (n: number) => string> = {
  statements: (n) => createModelSource(joinRange(n, (i) => `${i} ~ normal(p, ${i});`)),
  updates: (n) => createModelSource(`real x = p; ${joinRange(n, (i) => `x = sin(x) + ${i} * p;`)} target += x;`),
  declarations: (n) =>
    createModelSource(`real x0 = p; ${joinRange(n, (i) => `real x${i} = sin(x${i - 1});`)} target += x${n};`),
  elements: (n) => createModelSource(`vector[${n}] v; ${joinRange(n, (i) => `v[${i}] = sin(p * ${i});`)} target += v;`),
  branches: (n) => createModelSource(joinRange(n, (i) => `if (p < ${i}) target += sin(p * ${i});`)),
  rejections: (n) => createModelSource(`${joinRange(n, (i) => `if (p > ${i}) reject("${i}");`)} target += p;`),
  "vector statements": (n) =>
    createModelSource(
      joinRange(n, (i) => `rep_vector(p, N + 20) ~ student_t(${i}, 0, 1);`),
      "data { int N; }",
    ),
  outputs: (n) =>
    `${createModelSource("target += p;")} generated quantities { ${joinRange(n, (i) => `real g${i} = p * ${i};`)} }`,
  parameters: (n) =>
    `parameters { real p; ${joinRange(n, (i) => `real<lower=0> q${i};`)} } model { ${joinRange(n, (i) => `q${i} ~ normal(p, 1);`)} }`,
  literal: (n) =>
    createModelSource(
      "y ~ normal(p, 1);",
      `transformed data { array[${n}] real y = {${joinRange(n, (i) => `${i}.5`, ",")}}; }`,
    ),
  "varying literal": (n) => createModelSource(`target += [${joinRange(n, (i) => `p * ${i}`, ",")}];`),
  functions: (n) =>
    createModelSource(
      joinRange(n, (i) => `target += f${i}(p);`),
      `functions { ${joinRange(n, (i) => `real f${i}(real x) { return sin(x * ${i}); }`)} }`,
    ),
  tuple: (n) =>
    createModelSource(
      `tuple(${joinRange(n, () => "real", ",")}) t; ${joinRange(n, (i) => `real x${i};`)} (${joinRange(n, (i) => `x${i}`, ",")}) = t;`,
    ),
  "print segments": (n) => createModelSource(`if (p > 9) print(${joinRange(n, (i) => `"a", p * ${i}`, ",")});`),
};

/** Each of `n` functions calls the one before twice. Only one of the two calls runs. */
export const createDoublingCalls = (n: number) => createCallChain(n, (i) => `x > 0 ? f${i - 1}(x) : -f${i - 1}(2 * x)`);

/** A function that is just small enough to inline, called `n` times. */
export const createRepeatedCalls = (n: number) =>
  createModelSource(
    joinRange(n, (i) => `target += f(p + ${i});`),
    `functions { real f(real x) { real y = x; ${joinRange(200, () => "y = sin(y) + x;")} return y; } }`,
  );
