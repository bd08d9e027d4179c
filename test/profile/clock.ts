import { afterEach, beforeEach, vi } from "vitest";
import { formulasByName } from "../../src/lower/formulas/inline.js";

/**
 * Replaces the clock with one that advances by a second for each call of `Math.sin` or `Math.cos`, and by
 * `secondsPerRead` for each read. Models that are bound afterwards call these from WebAssembly too.
 */
export function installWorkClock(secondsPerRead = 0, resolutionSeconds = 1) {
  let seconds = 0;
  const replacements = (["sin", "cos"] as const).map((name) => {
    const original = Math[name];
    return [name, (x: number) => (seconds++, original(x))] as const;
  });
  for (const [name, replacement] of replacements) vi.spyOn(Math, name).mockImplementation(replacement);
  vi.spyOn(performance, "now").mockImplementation(
    () => 1000 * resolutionSeconds * Math.floor((seconds += secondsPerRead) / resolutionSeconds),
  );
}

/** During each test the compiler also lacks the inline forms of `sin` and `cos`, which would make no calls to count. */
export function restoreClockAfterEach() {
  const inlineForms = ["sin_simd", "cos_simd"].map((name) => [name, formulasByName.get(name)!] as const);
  beforeEach(() => inlineForms.forEach(([name]) => formulasByName.delete(name)));
  afterEach(() => {
    vi.restoreAllMocks();
    for (const [name, formula] of inlineForms) formulasByName.set(name, formula);
  });
}
