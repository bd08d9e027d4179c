import { describe, expect, test } from "vitest";
import { computeEBfmi } from "../../src/posterior/statistics/convergence.js";
import { sample } from "../../src/platform/node/sample.js";
import { bind } from "../stan.js";
import { getWarningCodes, createSyntheticFit, SCHOOLS_DATA, createSchoolsProgram, findWarning } from "./support.js";

describe("divergences", () => {
  test("the centred eight schools are traced to tau, and their non-centred form has no warning", async () => {
    const centered = await bind(createSchoolsProgram(), SCHOOLS_DATA);
    for (const seed of [1, 2, 3]) {
      // A run may have no divergence, and then the E-BFMI warning names tau.
      const [{ variables, message }] = (await sample(centered, { seed, threads: 1, reparameterize: false })).warnings;
      expect(variables![0]).toBe("tau");
      expect(message).toMatch(/where tau is small|follows tau/);
    }
    const nonCentered = await bind(createSchoolsProgram("<offset=mu, multiplier=tau>"), SCHOOLS_DATA);
    expect((await sample(nonCentered, { seed: 1, threads: 1, adaptDelta: 0.95 })).warnings).toEqual([]);
  });

  const createNoiseColumns = (rng: { normal(): number }, count: number) =>
    Object.fromEntries(Array.from({ length: count }, (_, k) => [`z.${k + 1}`, rng.normal()]));

  test("a scalar parameter is found after more columns than are searched, and its generated copy is not reported", () => {
    const fit = createSyntheticFit(
      ({ rng }) => {
        const nu = rng.normal();
        return { divergent__: +(nu > 1.5), ...createNoiseColumns(rng, 1100), nu, copy: nu };
      },
      { chains: 2, draws: 150, parameters: ["z", "nu"], adaptDelta: 0.99 },
    );
    const { message, variables } = findWarning(fit, "divergences");
    expect(variables).toEqual(["nu"]);
    expect(message).toMatch(/where nu is high: most are above 1\.\d+.*smaller steps are unlikely to help/);
  });

  test("a single divergence is located by the nearly divergent draws", () => {
    const fit = createSyntheticFit(({ rng, chain, draw }) => {
      const s = chain + draw === 0 ? 1 : Math.exp(rng.normal());
      return {
        divergent__: +(chain + draw === 0),
        accept_stat__: s < 0.2 ? 0.01 : 0.9,
        ...createNoiseColumns(rng, 5),
        s,
      };
    });
    expect(findWarning(fit, "divergences").message).toMatch(/no clear cluster.*where s is small/);
  });

  test("divergences from a funnel's wide end are located at its neck by the nearly divergent draws", () => {
    const fit = createSyntheticFit(({ rng }) => {
      const s = Math.exp(rng.normal());
      return { divergent__: +(s > 8), accept_stat__: s < 0.2 ? 0.01 : 0.9, ...createNoiseColumns(rng, 5), s };
    });
    expect(findWarning(fit, "divergences").message).toMatch(/where s is small/);
  });

  test("divergences in one tail of an effect are attributed to its scale", () => {
    const fit = createSyntheticFit(({ rng }) => {
      const s = Math.exp(rng.normal());
      const effect = s * rng.normal();
      return { divergent__: +(effect < -5), accept_stat__: s < 0.2 ? 0.01 : 0.9, effect, s };
    });
    expect(findWarning(fit, "divergences").variables).toEqual(["s"]);
  });

  test("divergences at both ends of a parameter's range are not said to cluster at one", () => {
    const fit = createSyntheticFit(({ rng }) => {
      const x = rng.normal();
      return { divergent__: +(x > 1.75 || (x < -0.5 && x > -0.6)), x };
    });
    expect(findWarning(fit, "divergences").message).toMatch(/no clear cluster.*where x is high/);
  });

  test("random divergences are seldom attributed to a parameter", () => {
    const messages = Array.from({ length: 20 }, (_, seed) => {
      const fit = createSyntheticFit(
        ({ rng }) => ({ divergent__: +(rng.uniform() < 0.02), ...createNoiseColumns(rng, 10) }),
        {
          seed,
          chains: 2,
        },
      );
      return findWarning(fit, "divergences").message;
    });
    expect(messages.filter((message) => message.includes("They cluster")).length).toBeLessThanOrEqual(1);
  });

  test("divergences that are rejections report the source line once", async () => {
    const model = await bind(`parameters { real x; }\nmodel { x ~ std_normal();\nif (x > 1) reject("x is ", x); }`);
    const fit = await sample(model, { seed: 1, threads: 1, chains: 2, warmup: 200, draws: 300 });
    expect(findWarning(fit, "divergences").message).toContain("the program rejected");
    expect(findWarning(fit, "rejections").message).toMatch(/^[^\n]*\n {2}\d+ times: x is .*line 3\)$/);
  });
});

test("the tree-depth warning names the collinear pair", () => {
  const fit = createSyntheticFit(
    ({ rng, draw }) => {
      const a = rng.normal();
      return { treedepth__: draw % 10 ? 9 : 10, a, c: rng.normal(), b: 0.01 * rng.normal() - a };
    },
    { parameters: ["a", "b", "c"] },
  );
  expect(getWarningCodes(fit)).toEqual(["tree-depth"]);
  expect(fit.warnings[0].message).toMatch(
    /^200 of 2000 draws \(10%\).*a and b have a correlation of -(0\.9999|1\.0000)/,
  );
});

test("a low E-BFMI names its chains, and the parameter that the energy follows", () => {
  expect(computeEBfmi(Float64Array.of(1, 3, 2, 6))).toBeCloseTo(21 / 14, 14);
  const fit = createSyntheticFit(({ rng, chain, last }) => {
    const phi = chain === 2 ? 0.95 : 0;
    const energy__ = phi * (last?.energy__ ?? 0) + Math.sqrt(1 - phi ** 2) * rng.normal();
    return { energy__, x: rng.normal(), s: energy__ + 0.3 * rng.normal() };
  });
  expect(findWarning(fit, "e-bfmi").message).toMatch(/^E-BFMI is below 0.3 in chain 3,.*follows s /);
});

describe("modes", () => {
  const createBimodalFit = (logDensityGap: number) =>
    createSyntheticFit(({ rng, chain }) => ({
      lp__: rng.normal() - (chain === 1 ? logDensityGap : 0),
      m: (chain === 1 ? -5 : 5) + 0.1 * rng.normal(),
    }));

  test("symmetric modes give no ESS warning", () => {
    expect(getWarningCodes(createBimodalFit(0))).toEqual(["modes", "rhat"]);
    expect(createBimodalFit(0).warnings[0].message).toMatch(
      /m is near -5(\.0)? in chain 2, but near 5(\.0)? in chains 1, 3 and 4.*mirror/,
    );
  });

  test("a mode with lower density is named", () => {
    expect(createBimodalFit(40).warnings[0].message).toMatch(
      /lp__ is (40\.\d|39\.9) lower in chain 2 than in chains 1, 3 and 4/,
    );
  });

  test("chains that only drift are not in modes", () => {
    const fit = createSyntheticFit(({ rng, chain, last }) => ({ x: (last?.x ?? 100 * chain) + rng.normal() }));
    expect(getWarningCodes(fit)).toEqual(["rhat", "ess"]);
  });
});

describe("stuck chains", () => {
  test("a stuck chain is named, but a constant variable gives no warning", () => {
    const fit = createSyntheticFit(({ rng, chain }) => ({ x: chain === 1 ? 0.5 : rng.normal(), c: 7 }));
    expect(fit.warnings[0].message).toMatch(/^Chain 2 never moved/);
    expect(fit.summary().table).toMatch(/\nc +7 +0 +0 .*constant$/);
  });

  test("a single stuck chain is detected although its generated quantities vary", () => {
    const fit = createSyntheticFit(({ rng }) => ({ lp__: -1, n_leapfrog__: 1, x: 2, noise: rng.normal() }), {
      chains: 1,
    });
    expect(getWarningCodes(fit)).toEqual(["stuck-chain"]);
  });

  test("a chain that never generates a rare event is not stuck", () => {
    const fit = createSyntheticFit(({ chain, draw }) => ({
      lp__: 0,
      n_leapfrog__: 0,
      rare: +(chain > 0 && draw % 250 === 9),
    }));
    expect(getWarningCodes(fit)).toEqual([]);
  });

  test("the length of a run of repeated draws is reported", () => {
    const fit = createSyntheticFit(({ rng, chain, draw, last }) =>
      chain === 3 && draw > 100 && draw < 180 ? last! : { lp__: rng.normal(), n_leapfrog__: 7, x: rng.normal() },
    );
    expect(findWarning(fit, "stuck-chain").message).toMatch(/^Chain 4 stayed at one point for as many as 80 draws/);
  });
});

test("too few draws give a warning", () => {
  const getEssMessage = (draws: number) =>
    findWarning(
      createSyntheticFit(({ rng }) => ({ x: rng.normal() }), { draws }),
      "ess",
    ).message;
  expect(getEssMessage(3)).toMatch(/^12 draws are too few/);
  expect(getEssMessage(60)).toMatch(/below 400 for x.*Take at least (twice|3 times) as many/);
});

test("a well-mixed run gives no warning", () => {
  const fit = createSyntheticFit(({ rng }) => ({
    lp__: rng.normal(),
    n_leapfrog__: 3,
    treedepth__: 2,
    divergent__: 0,
    energy__: rng.normal(),
    x: rng.normal(),
    rare: +(rng.uniform() < 0.001),
  }));
  expect(fit.warnings).toEqual([]);
});

test("a far outlier does not round away a row's quantiles", () => {
  const fit = createSyntheticFit(({ draw, chain }) => ({ x: draw + chain === 0 ? 1e6 : draw / 1000 }));
  expect(fit.summary().table).toMatch(/ 0\.012 +0\.125 +0\.250 /);
});

test("a run that always diverges names no parameter", () => {
  const fit = createSyntheticFit(({ rng }) => ({ divergent__: 1, x: rng.normal() }));
  expect(findWarning(fit, "divergences")).toMatchObject({ message: expect.stringContaining("(100%)"), variables: [] });
});
