// The scalar library by name, and its reference values.
import { readFileSync } from "node:fs";

const modules = import.meta.glob(
  [
    "../../src/{math,runtime/library}/formulas/**/*.ts",
    "../../src/runtime/library/random/index.ts",
    "../../src/math/special/index.ts",
  ],
  { eager: true },
);

export const library: Record<string, (...args: any[]) => any> = Object.fromEntries(
  Object.values(modules).flatMap((module: any) =>
    Object.entries(module).filter(([, value]) => typeof value === "function"),
  ),
) as any;

/** Helpers are in camelCase. */
export const stanNames = Object.keys(library).filter(
  (name) => !/[a-z][A-Z]|_(partials|simd)$|^(standardize|tetragamma)$/.test(name),
);

export type Row = [args: number[], value: number, partials: (number | null)[]];

export const readFixture = (name: string) =>
  JSON.parse(readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8"));

export const references: Record<string, Row[]> = readFixture("values.json");

/**
 * Returns the magnitude of the terms that cancel inside a function. At ordinary shapes a density's lgamma terms are
 * separate, so that `~` can drop each, and an unnormalized tail is the logarithm of a value near 1.
 */
function estimateCancellation(name: string, args: number[]): number {
  if (/^(gamma|beta|poisson)_lp|^beta_binomial/.test(name)) return Math.abs(library.lgamma(Math.max(...args))) / 10;
  return name.includes("_unnorm") ? 1 : 0;
}

/** Returns the value's magnitude, plus the sensitivity of the value to rounding in its arguments. */
export function computeErrorScale(name: string, [args, value, partials]: Row): number {
  return args.reduce(
    (sum, x, i) => sum + Math.abs(x * (partials[i] ?? 0)),
    Math.abs(value) + estimateCancellation(name, args),
  );
}

export function computeValueError(name: string, actual: number, row: Row): number {
  return actual === row[1] ? 0 : Math.abs(actual - row[1]) / computeErrorScale(name, row);
}

/** The error is relative, unless the partial is so small that its argument has almost no effect on the value. */
export function computePartialError(name: string, actual: number, row: Row, index: number): number {
  const partial = row[2][index]!;
  const floor = (0.01 * computeErrorScale(name, row)) / Math.max(1, Math.abs(row[0][index]));
  return actual === partial ? 0 : Math.abs(actual - partial) / (Math.abs(partial) + floor);
}
