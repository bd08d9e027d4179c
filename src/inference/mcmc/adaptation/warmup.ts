// The warmup of a Hamiltonian kernel: runs the strategy that `settings.adaptation` names, and restarts it if the chain
// has to be moved off a saturated point.
import { getMaxWarmupLength, hasFixedParameters } from "../../../posterior/draws/chain-layout.js";
import type { Point } from "../../density/point.js";
import type { Adaptation, AdaptationState, AdaptationStrategy } from "../adaptation.js";
import type { Settings } from "../settings.js";
import type { HamiltonianKernel } from "../transition-kernel.js";
import { createInitialMetric } from "../tuning/initial-metric.js";
import { FISHER_STRATEGY, type FisherState } from "./fisher-adaptation.js";
import { resetSaturatedPoint } from "./saturation.js";
import { STAN_STRATEGY, type StanState } from "./stan-adaptation.js";
import { searchStepSize } from "./step-size.js";

/** The iterations after which the chain is tested for saturation, if they are in the first third of warmup. */
const SATURATION_CHECK_ITERATIONS = [8, 16, 32, 64];

export interface FixedTuningState extends AdaptationState {
  readonly method: "none";
}

export type WarmupState = FisherState | StanState | FixedTuningState;

/** Learns the coordinates in which the kernel works, during the default warmup. */
export interface CoordinateAdaptation {
  /** Returns a copy of `point`, which is in the kernel's coordinates, in the model's. It evaluates no gradient. */
  mapToModel(point: Readonly<Point>): Omit<Point, "gradient">;
  /** Returns to the model's coordinates, for a warmup that restarts. The caller must then move the kernel. */
  reset(iteration: number): void;
  /** Called after each transition, before the strategy updates `warmup`. */
  update(warmup: FisherState, kernel: HamiltonianKernel): void;
}

const FIXED_TUNING_STRATEGY: AdaptationStrategy<FixedTuningState> = {
  createState: (base, kernel, { stepSize = searchStepSize(1, kernel) }) => ({ ...base, method: "none", stepSize }),
  update() {},
};

const STRATEGIES: { [State in WarmupState as State["method"]]: AdaptationStrategy<State> } = {
  fisher: FISHER_STRATEGY,
  stan: STAN_STRATEGY,
  none: FIXED_TUNING_STRATEGY,
};

function createInitialState(kernel: HamiltonianKernel, settings: Settings): WarmupState {
  const base = { iteration: 0, length: 0, stepSize: 0, maxDepth: settings.maxTreedepth };
  if (hasFixedParameters(kernel.density.model, settings)) return { ...base, method: "none" };
  const length = getMaxWarmupLength(settings);
  const resetPoint = length > 0 && resetSaturatedPoint(kernel.density, kernel.current);
  if (resetPoint) kernel.setPoint(resetPoint);
  return STRATEGIES[length > 0 ? settings.adaptation : "none"].createState({ ...base, length }, kernel, settings);
}

export class Warmup implements Adaptation {
  /** Pass `state` to resume from a checkpoint. */
  constructor(
    private readonly kernel: HamiltonianKernel,
    private readonly settings: Settings,
    private readonly reparameterization?: CoordinateAdaptation,
    readonly state: WarmupState = createInitialState(kernel, settings),
  ) {}

  adapt(): void {
    const { kernel, settings, reparameterization, state } = this;
    const strategy: AdaptationStrategy<WarmupState> = STRATEGIES[state.method];
    const iteration = ++state.iteration;
    const isCheckDue = SATURATION_CHECK_ITERATIONS.includes(iteration) && 3 * iteration <= state.length;
    const resetPoint =
      isCheckDue &&
      resetSaturatedPoint(kernel.density, reparameterization?.mapToModel(kernel.current) ?? kernel.current);
    if (resetPoint) {
      reparameterization?.reset(iteration);
      kernel.setPoint(resetPoint);
      kernel.setMetric(createInitialMetric(kernel.current.position.length, settings));
      Object.assign(state, strategy.createState(state, kernel, settings));
    } else {
      if (state.method === "fisher") reparameterization?.update(state, kernel);
      strategy.update(state, kernel, settings);
    }
  }
}
