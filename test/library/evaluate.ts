// Evaluates a scalar function of the library, and its partials, through the compiler.
import { bind, computeGradient } from "../stan.js";
import type { Row } from "./table.js";

export function formatStanCall(name: string, args: string[]): string {
  if (name === "loglogistic_lcdf") return `log(${formatStanCall("loglogistic_cdf", args)})`;
  const [base] = name.split("$");
  return /_(lu?p[dm]f|l?c?cdf)$/.test(base) ? `${base}(${args[0]} | ${args.slice(1)})` : `${base}(${args})`;
}

/** The compiled value and partials at the arguments of each of `rows`. */
export async function evaluateRows(name: string, rows: Row[], options: { optimise?: boolean } = {}): Promise<Row[]> {
  // An int, or a precision, must be data.
  const isPrecision = (i: number) => rows[0][0][i] === 1e-4 && name.startsWith("wiener");
  const varies = rows[0][2].map((partial, i) => partial !== null && !isPrecision(i));
  const args = varies.map((varying, j) => (varying ? `x[${j + 1}, i]` : isPrecision(j) ? "1e-4" : `n[${j + 1}, i]`));
  const source = `
    data { int N; array[${args.length}, N] int n; }
    parameters { array[${args.length}] vector[N] x; }
    transformed parameters { vector[N] value; for (i in 1:N) value[i] = ${formatStanCall(name, args)}; }
    model { target += value; }`;
  const columns = varies.map((_, j) => rows.map(([point]) => point[j]));
  const n = columns.map((column, j) => column.map((x) => (varies[j] ? 0 : Math.trunc(x))));
  const model = await bind(source, { N: rows.length, n }, options);
  const q = columns.flat();
  const { gradient } = computeGradient(model, q);
  const values = model.constrain(q).slice(q.length);
  return rows.map(([point], i) => [
    point,
    values[i],
    varies.map((varying, j) => (varying ? gradient[j * rows.length + i] : null)),
  ]);
}
