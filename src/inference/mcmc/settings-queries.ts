// What a chain derives from its settings. It imports no declaration of an option, so that a worker's bundle has none.
import type { Settings, Tuning } from "./settings.js";

export const listTunings = ({ inverseMetric, tuning }: Settings): readonly Tuning[] =>
  inverseMetric ? [{ inverseMetric }] : [tuning ?? []].flat();

/** Whether warmup may change the sampler's coordinates. An explicit metric refers to those of the program. */
export function usesReparameterization(settings: Settings): boolean {
  const { reparameterize, adaptation, engine, warmup, fixedParam, metric } = settings;
  const hasExplicitMetric = metric !== "auto" || listTunings(settings).some((each) => each.inverseMetric);
  return (
    reparameterize && adaptation === "fisher" && engine === "nuts" && warmup !== 0 && !fixedParam && !hasExplicitMetric
  );
}
