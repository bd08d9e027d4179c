// The distributions whose arguments are containers, and that are not broadcast from a scalar formula.
import type { LowererTable } from "../call.js";
import { categoricalDistributions } from "./categorical.js";
import { correlationDistributions } from "./correlations.js";
import { ellipticalDistributions } from "./elliptical.js";
import { hiddenMarkov } from "./hidden-markov.js";
import { ordinalDistributions } from "./ordinal.js";
import { poissonBinomial } from "./poisson-binomial.js";
import { regressions } from "./regressions.js";
import { stateSpace } from "./state-space.js";
import { wishartDistributions } from "./wishart.js";

export const distributions: LowererTable = {
  ...categoricalDistributions,
  ...correlationDistributions,
  ...ellipticalDistributions,
  ...hiddenMarkov,
  ...ordinalDistributions,
  ...poissonBinomial,
  ...regressions,
  ...stateSpace,
  ...wishartDistributions,
};
