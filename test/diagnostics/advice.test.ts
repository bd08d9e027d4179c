// The advice in warnings, and the note on reparameterisation, for synthetic draws with a given structure.
import { describe, expect, test } from "vitest";
import { createSyntheticFit, findWarning } from "./support.js";

const THETA = { variable: "theta", kind: "conditional", hyperparameters: ["mu", "tau"] };

const createReports = (...reparameterized) =>
  reparameterized.map((entries, k) => ({
    chain: k + 1,
    gradientEvaluations: 0,
    warmupRejections: [],
    samplingRejections: [],
    generatedFailures: [],
    reparameterized: entries,
  })) as any;

const createMetadata = ({ form = "centered", canReparameterize = true, tiedParameters = [] as string[] } = {}) => ({
  chains: 2,
  parameters: ["mu", "tau", "theta", "L"],
  getStructure: () =>
    ({
      canReparameterize,
      tiedParameters,
      latentGroups: [{ form, variables: ["theta"], hyperparameters: ["mu", "tau"], scales: ["tau"] }],
    }) as any,
});

describe("divergences", () => {
  const getMessage = (metadata: object, cause: "tau" | "mu" = "tau") => {
    const fit = createSyntheticFit(({ rng }) => {
      const scores = { mu: rng.normal(), tau: rng.normal() };
      return {
        divergent__: +(scores[cause] < -1.8),
        mu: scores.mu,
        tau: Math.exp(scores.tau),
        "theta.1": rng.normal(),
      };
    }, metadata);
    return findWarning(fit, "divergences").message;
  };

  test("a centred prior that some chain left as it is gets the non-centred form", () => {
    const message = getMessage({ ...createMetadata(), chainStatistics: createReports([THETA], undefined) });
    expect(message).toMatch(/spread of theta depends on tau.*try the non-centred form/);
  });

  test.each(["centered", "non-centered"])("a run that could not reparameterise a %s group says so", (form) => {
    const message = getMessage(createMetadata({ form, canReparameterize: false }));
    expect(message).toContain("options turned it off");
    expect(message.includes("non-centred")).toBe(form === "centered");
  });

  test("what every chain reparameterised is not advised", () => {
    const message = getMessage({ ...createMetadata(), chainStatistics: createReports([THETA], [THETA]) });
    expect(message).toContain("already reparameterised theta, so try a more informative prior on tau");
    expect(message).not.toContain("non-centred");
  });

  test.each([
    ["a non-centred effect", createMetadata({ form: "non-centered" }), "tau"],
    ["a location", createMetadata(), "mu"],
    ["an unknown program", {}, "tau"],
  ] as const)("%s gets only advice on its prior", (_, metadata, cause) => {
    expect(getMessage(metadata, cause)).toMatch(new RegExp(`values of ${cause} are implausible`));
    expect(getMessage(metadata, cause)).not.toMatch(/centred|funnel|multiplier|reparameteris/);
  });
});

test.each([
  [{ canReparameterize: false }, 0.9, 500, true],
  [{ canReparameterize: true }, 0.9, 500, false],
  [{ canReparameterize: false }, 0, 40, false],
])(
  "with %j, an autocorrelation of %d and %i draws, a low ESS is blamed on the hierarchy: %s",
  (structure, phi, draws, expected) => {
    const fit = createSyntheticFit(({ rng, last }) => ({ tau: phi * (last?.tau ?? 0) + rng.normal() }), {
      ...createMetadata(structure),
      draws,
    });
    const { message } = findWarning(fit, "ess");
    expect(message).toContain("Take at least");
    expect(message.includes("funnel")).toBe(expected);
  },
);

describe("tree depth", () => {
  const getNamedPair = (first: string, second: string, metadata: object) => {
    const fit = createSyntheticFit(({ rng }) => {
      const value = rng.normal();
      return { treedepth__: 10, [first]: value, [second]: 0.01 * rng.normal() - value };
    }, metadata);
    return findWarning(fit, "tree-depth").variables;
  };

  test("a pair that the program ties is not named", () => {
    expect(getNamedPair("L.2.1", "L.2.2", createMetadata({ tiedParameters: ["L"] }))).toEqual([]);
    expect(getNamedPair("theta.1", "theta.2", createMetadata())).toEqual([]);
    expect(getNamedPair("mu", "theta.2", createMetadata())).toEqual([]);
    expect(getNamedPair("L.2.1", "L.2.2", { parameters: ["L"] })).toEqual([]);
  });

  test("elements of an unconstrained variable are named", () => {
    expect(getNamedPair("L.2.1", "L.2.2", createMetadata())).toEqual(["L[2,1]", "L[2,2]"]);
  });

  test("parameters that differ together only between chains are not named", () => {
    const fit = createSyntheticFit(
      ({ rng, chain }) => ({ treedepth__: 10, a: 100 * chain + rng.normal(), b: 100 * chain + rng.normal() }),
      { parameters: ["a", "b"] },
    );
    expect(findWarning(fit, "tree-depth").variables).toEqual([]);
  });
});

test("energies that differ by a constant between chains give the same E-BFMI warning", () => {
  const getMessage = (offset: number) => {
    const fit = createSyntheticFit(({ rng, chain, last }) => {
      const tau = 0.95 * (last?.tau ?? 0) + 0.3 * rng.normal();
      return { energy__: tau + offset * chain, tau };
    }, createMetadata());
    return findWarning(fit, "e-bfmi").message;
  };
  expect(getMessage(0)).toMatch(/follows tau \(correlation 1\.00\).*non-centred/);
  expect(getMessage(100)).toBe(getMessage(0));
});

test("the note lists each variable once, apart if only some chains have it, and is not a warning", () => {
  const lambda = { variable: "lambda", kind: "conditional", hyperparameters: ["lambda"] };
  const createFit = (...entries) =>
    createSyntheticFit(({ rng }) => ({ x: rng.normal() }), { chains: 2, chainStatistics: createReports(...entries) });
  const fit = createFit([THETA], [THETA, lambda]);
  expect(fit.notes).toEqual([
    expect.stringMatching(/^Warmup reparameterised theta \(given mu and tau\), and in some chains lambda\./),
  ]);
  expect(String(fit.summary())).toContain(fit.notes[0]);
  expect(fit.warnings).toEqual([]);
  expect(createFit([lambda], undefined).notes[0]).toContain("reparameterised lambda in some chains.");
  expect(createFit(undefined, []).notes).toEqual([]);
});
