// Argument checks. NaN fails every one of them.
import { checkDomain } from "../intrinsics.js";

export function checkNotNaN(name: string, x: number): void {
  checkDomain(!Number.isNaN(x), name, x, "a number");
}

export function checkFinite(name: string, x: number): void {
  checkDomain(Number.isFinite(x), name, x, "finite");
}

export function checkPositive(name: string, x: number): void {
  checkDomain(x > 0, name, x, "positive");
}

export function checkPositiveFinite(name: string, x: number): void {
  checkDomain(x > 0 && x < Infinity, name, x, "positive and finite");
}

export function checkNonNegative(name: string, x: number): void {
  checkDomain(x >= 0, name, x, "zero or more");
}

export function checkNonNegativeFinite(name: string, x: number): void {
  checkDomain(x >= 0 && x < Infinity, name, x, "finite and zero or more");
}

export function checkProbability(name: string, x: number): void {
  checkDomain(x >= 0 && x <= 1, name, x, "from 0 to 1");
}

export function checkOpenUnitInterval(name: string, x: number): void {
  checkDomain(x > 0 && x < 1, name, x, "above 0 and below 1");
}

export function checkLocationScale(mu: number, sigma: number): void {
  checkFinite("location", mu);
  checkPositiveFinite("scale", sigma);
}

export function checkShapeScale(alpha: number, sigma: number): void {
  checkPositiveFinite("shape", alpha);
  checkPositiveFinite("scale", sigma);
}

export function checkShapeRate(alpha: number, beta: number): void {
  checkPositiveFinite("shape", alpha);
  checkPositiveFinite("inverse scale", beta);
}

export function checkShapes(alpha: number, beta: number): void {
  checkPositiveFinite("first shape", alpha);
  checkPositiveFinite("second shape", beta);
}

/** For the few distributions whose scale Stan allows to be infinite. */
export function checkExtendedLocationScale(y: number, mu: number, sigma: number): void {
  checkNotNaN("variate", y);
  checkFinite("location", mu);
  checkPositive("scale", sigma);
}

export function checkDegreesOfFreedom(nu: number): void {
  checkPositiveFinite("degrees of freedom", nu);
}
