// Compares a whole program with what `writeReferences` in cmdstan.ts stored for it.
import { expect } from "vitest";
import type { ProbeResult } from "./cmdstan.js";
import { expectClose, expectConsistent, computeGradient } from "./stan.js";

export async function expectAsInCmdStan(
  source: string,
  dataJson: string,
  referenceJson: string,
  gradientTolerance = 1e-9,
) {
  const { columns, points }: ProbeResult = JSON.parse(referenceJson);
  const model = await expectConsistent(source, JSON.parse(dataJson), points[1].q);
  expect(model.columns).toEqual(columns);
  expectClose(model.constrain(points[0].q), points[0].outputs, 1e-12, "outputs");
  for (const point of points) {
    const { lp, gradient } = computeGradient(model, point.q);
    const densityNoJacobian = model.logDensity(point.q, { propto: false, jacobian: false });
    expectClose([lp, densityNoJacobian], [point.logDensityPropto, point.logDensityNoJacobian], 1e-9, "densities");
    expectClose(gradient, point.gradient, gradientTolerance, "gradient");
  }
}
