// The two articles' examples, against their published figures and the closed form.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { compileFile, readData, sample } from "../dist/index.js";
import { Phi } from "../src/math/formulas/error-functions.js";

const getExamplePath = (name: string) => `stan-examples/${name}`;

test("the log-logistic table and WAICs are reproduced, and the Jacobian puts the third on the others' scale", () => {
  const args = [
    getExamplePath("loglogistic.stan"),
    "-d",
    getExamplePath("loglogistic.data.json"),
    "--expect",
    getExamplePath("loglogistic.published.json"),
  ];
  const { ok, rows } = JSON.parse(
    execFileSync(process.execPath, ["dist/cli.js", "verify", ...args, "--seed", "1", "--json"], {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
    }),
  );
  expect(ok).toBe(true);
  expect(rows.length).toBeGreaterThanOrEqual(87);
});

test.each([
  [1, 3.476, 3.48],
  [2, 3.876, 3.885],
])("every integral of marginal data set %i is within 1e-3 of the closed form", async (dataSet, waic, looic) => {
  const data = await readData<{ Y: number[] }>(getExamplePath(`marginal-seed${dataSet}.data.json`));
  const model = (await compileFile(getExamplePath("marginal.stan"))).bind(data);
  const fit = await sample(model, { warmup: 1000, draws: 2500, seed: 1 });
  const getPooledDraws = (name: string) => fit.draws(name).flatMap((chain) => [...chain]);
  const [mu0, s0, sigma] = ["mu0", "s0", "sigma"].map(getPooledDraws);
  let [maxError, count] = [0, 0];
  Array.from(data.Y).forEach((y, n) =>
    getPooledDraws(`log_lik[${n + 1}]`).forEach((actual, k) => {
      const t = Math.hypot(s0[k], sigma[k]);
      const [m, u] = [((y - mu0[k]) * s0[k] ** 2) / t ** 2, (s0[k] * sigma[k]) / t];
      const truncatedMass = Phi((6 * s0[k] - m) / u) - Phi((-6 * s0[k] - m) / u);
      const exact = -0.5 * ((y - mu0[k]) / t) ** 2 - Math.log(t * Math.sqrt(2 * Math.PI)) + Math.log(truncatedMass);
      [maxError, count] = [Math.max(maxError, Math.abs(actual - exact)), count + 1];
    }),
  );
  expect(count).toBe(200_000);
  expect(maxError).toBeLessThan(1e-3);
  expect(Math.abs(fit.waic("log_lik").waic / 40 - waic)).toBeLessThan(0.02);
  expect(Math.abs(fit.loo("log_lik").looic / 40 - looic)).toBeLessThan(0.02);
});
