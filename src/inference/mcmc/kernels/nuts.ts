// The no-U-turn sampler. `wasm/nuts-tree.ts` builds its trajectories.
import type { TrajectoryTuning } from "../../../posterior/draws/chain-statistics.js";
import type { TransitionTuning } from "../transition-kernel.js";
import { WasmKernel } from "./wasm-kernel.js";

/** Indices in `wasm.results` after a transition. */
const [STEP_SIZE, DEPTH] = [2, 3];
/** The shortest substep is `stepSize` halved this many times. */
const MAX_HALVING_COUNT = 10;
/** The limit on halvings of a step that `stepMultiplier` has lengthened. */
const MAX_LEVEL = 12;
/** Stan's NUTS. */
const PLAIN_TRAJECTORY: TrajectoryTuning = { energyTolerance: Infinity, minTreedepth: 0, stepMultiplier: 1 };

export class Nuts extends WasmKernel {
  get columns(): Float64Array {
    return this.wasm.nutsColumns;
  }

  /** The columns count a step of `stepMultiplier` times `stepSize` as that many steps of `stepSize`. */
  transition({ stepSize, maxDepth, trajectory = PLAIN_TRAJECTORY }: TransitionTuning, jitter = 0): void {
    const { wasm } = this;
    const { energyTolerance, minTreedepth, stepMultiplier } = trajectory;
    const stepDepth = 31 - Math.clz32(stepMultiplier);
    wasm.exports.setTrajectoryRules(
      energyTolerance,
      Math.min(stepDepth + MAX_HALVING_COUNT, MAX_LEVEL),
      2 ** (maxDepth + 1),
      trajectory !== PLAIN_TRAJECTORY,
    );
    this.current = wasm.getPoint(
      wasm.exports.runNutsTransition(stepSize * stepMultiplier, minTreedepth - stepDepth, maxDepth - stepDepth, jitter),
    );
    wasm.results[STEP_SIZE] /= stepMultiplier;
    wasm.results[DEPTH] += stepDepth;
  }
}
