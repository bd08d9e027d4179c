// The playground's examples, which the browser's benchmark also runs.
import { readFileSync } from "node:fs";

export const EXAMPLES = [
  ["Eight schools", "playground/examples/eight-schools.stan", "playground/examples/eight-schools.data.json"],
  ["Poisson regression, from CSV", "playground/examples/regression.stan", "playground/examples/regression.data.csv"],
  ["An outbreak, as an ODE", "playground/examples/outbreak.stan", "playground/examples/outbreak.data.json"],
  ["Log-logistic, three ways", "stan-examples/loglogistic.stan", "stan-examples/loglogistic.data.json"],
  ["Marginal likelihood, by quadrature", "stan-examples/marginal.stan", "stan-examples/marginal-seed1.data.json"],
].map(([name, source, data]) => ({ name, source: readFileSync(source, "utf8"), data: readFileSync(data, "utf8") }));
