// Stan's gamma and related functions, and the partials of those in math/special.
import { checkNonNegative, checkNotNaN } from "../../../math/formulas/checks.js";
import { checkDomain, type int } from "../../../math/intrinsics.js";
import {
  computeRisingProduct,
  computeRisingProductDerivative,
  digamma,
  digammaDifference,
  gammaFunction,
  logBeta,
  logChoose,
  logGammaRatio,
  multivariateDigamma,
  tetragamma,
  trigamma,
} from "../../../math/special/index.js";
import { round } from "./elementary.js";

export function lgamma_partials(x: number, _result: number): number[] {
  return [digamma(x)];
}

export function digamma_partials(x: number, _result: number): number[] {
  return [trigamma(x)];
}

export function trigamma_partials(x: number, _result: number): number[] {
  return [tetragamma(x)];
}

export function lmgamma_partials(k: int, x: number, _result: number): number[] {
  return [0, multivariateDigamma(k, x)];
}

export function tgamma(x: number): number {
  checkDomain(!(x <= 0 && x === Math.floor(x)), "x", x, "neither zero nor a negative integer");
  return gammaFunction(x);
}

export function gammaFunction_partials(x: number, result: number): number[] {
  return [result * digamma(x)];
}

export function logGammaRatio_partials(x: number, n: number, _result: number): number[] {
  return [digammaDifference(x, n), digamma(x + n)];
}

export function lbeta(a: number, b: number): number {
  checkDomain(!(a < 0), "first argument", a, "zero or more");
  checkDomain(!(b < 0), "second argument", b, "zero or more");
  return logBeta(a, b);
}

export function beta(a: number, b: number): number {
  return Math.exp(logBeta(a, b));
}

export function logBeta_partials(a: number, b: number, _result: number): number[] {
  return [-digammaDifference(a, b), -digammaDifference(b, a)];
}

export function lchoose(n: number, k: number): number {
  checkDomain(!(n < -1), "first argument", n, "-1 or more");
  checkDomain(!(k < -1 || k > n + 1), "second argument", k, "from -1 to one more than the first");
  return logChoose(n, k);
}

export function logChoose_partials(n: number, k: number, _result: number): number[] {
  return [digammaDifference(n - k + 1, k), digammaDifference(k + 1, n - 2 * k)];
}

export function choose(n: int, k: int): int {
  checkNonNegative("n", n);
  checkNonNegative("k", k);
  const ways = k > n ? 0 : round(Math.exp(logChoose(n, k)));
  checkDomain(ways <= 2147483647, "the result", ways, "small enough for an int");
  return ways;
}

export function rising_factorial(x: number, n: int): number {
  checkNotNaN("x", x);
  checkNonNegative("n", n);
  return computeRisingProduct(x, n, 1);
}

export function falling_factorial(x: number, n: int): number {
  checkNotNaN("x", x);
  checkNonNegative("n", n);
  return computeRisingProduct(x, n, -1);
}

export function computeRisingProduct_partials(x: number, n: int, stride: int, _result: number): number[] {
  return [computeRisingProductDerivative(x, n, stride), 0, 0];
}

export function log_rising_factorial(x: number, n: number): number {
  checkDomain(!(x <= 0), "x", x, "positive");
  return logGammaRatio(x, n);
}

export function log_falling_factorial(x: number, n: number): number {
  checkDomain(!(x <= 0), "x", x, "positive");
  return -logGammaRatio(x + 1, -n);
}
