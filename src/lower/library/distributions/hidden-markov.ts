// Hidden Markov models, by the forward and backward recursions on probabilities that are rescaled at each step.
import { int, real, type Node } from "../../../ir/node.js";
import { add, div, eq, exp, gt, isFiniteReal, log, max, min, mul, select, sub } from "../../../ir/operators.js";
import { callCustomVjp, type CustomVjpProcedure } from "../../custom-vjp.js";
import type { Emitter } from "../../emitter.js";
import { createScalar, createVector, createVectorShape, SCALAR_SHAPE, type Tensor } from "../../value.js";
import type { LibraryCall, LowererTable } from "../call.js";
import { checkSimplex } from "../constraints/structure-vectors.js";
import { getStructureTransform } from "../constraints/structures.js";
import { checkSquare } from "../linear-algebra/checks.js";
import { materializeArguments } from "./arguments.js";
import { drawCategory } from "./categorical.js";

/** Bounds the likelihood ratio of a state of probability 0, so that their product is never 0 × ∞. */
const MAX_LIKELIHOOD_RATIO = 1e300;

/** The matrices have a row for each state and a column for each time. */
interface FilterResult {
  readonly logMarginal: Node;
  /** The probabilities of the states, given the observations up to that time. */
  readonly stateProbabilities: Tensor;
  /** The density of an observation in each state, divided by its density given the earlier observations. */
  readonly likelihoodRatios: Tensor;
}

/**
 * Calls `visit` from the last time to the first. For each state at time t, `futureRatios` is the joint likelihood ratio
 * of the observations after t, and `inclusiveRatios` also includes the observation at t.
 */
function emitBackwardRecursion(
  emitter: Emitter,
  gamma: Tensor,
  ratios: Tensor,
  visit: (t: Node, futureRatios: Tensor, inclusiveRatios: Tensor) => void,
): void {
  const { ir } = emitter;
  const [stateCount, timeCount] = ratios.dims;
  const futureRatios = emitter.copy(createVector(stateCount, () => real(1)));
  const inclusiveRatios = emitter.allocate("inclusive_ratios", futureRatios);
  ir.loop(timeCount, (step) => {
    const t = sub(sub(timeCount, 1), step);
    emitter.fill(inclusiveRatios, { at: (j) => min(mul(ratios.at(j, t), futureRatios.at(j)), MAX_LIKELIHOOD_RATIO) });
    visit(t, futureRatios, inclusiveRatios);
    emitter.fill(futureRatios, { at: (i) => ir.sum(stateCount, (j) => mul(gamma.at(i, j), inclusiveRatios.at(j))) });
  });
}

const filterProcedure: CustomVjpProcedure = {
  name: "hmm_filter",

  emitForward(emitter, [logOmega, gamma, rho], [logMarginal, stateProbabilities, ratios]) {
    const { ir } = emitter;
    const [stateCount, timeCount] = logOmega.dims;
    const predicted = emitter.copy(rho, "predicted");
    const step = (t: Node): Node => {
      const maximum = ir.declareScalar("largest", real(-Infinity));
      ir.loop(stateCount, (k) =>
        ir.write(maximum, max(ir.read(maximum), select(gt(predicted.at(k), 0), logOmega.at(k, t), -Infinity))),
      );
      const shift = select(isFiniteReal(ir.read(maximum)), ir.read(maximum), 0);
      const density = ir.sum(stateCount, (k) => {
        ratios.set([k, t], min(exp(sub(logOmega.at(k, t), shift)), MAX_LIKELIHOOD_RATIO));
        return mul(predicted.at(k), ratios.at(k, t));
      });
      const divisor = select(eq(density, 0), 1, density);
      ir.loop(stateCount, (k) => {
        stateProbabilities.set([k, t], div(mul(predicted.at(k), ratios.at(k, t)), divisor));
        ratios.set([k, t], min(div(ratios.at(k, t), divisor), MAX_LIKELIHOOD_RATIO));
      });
      emitter.fill(predicted, {
        at: (j) => ir.sum(stateCount, (i) => mul(stateProbabilities.at(i, t), gamma.at(i, j))),
      });
      return select(eq(ir.read(maximum), Infinity), Infinity, add(shift, log(density)));
    };
    logMarginal.set([], ir.sum(timeCount, step));
  },

  /** Only the log marginal has a derivative. */
  emitAdjoint(
    emitter,
    { inputs: [, gamma], outputs: [, stateProbabilities, ratios], inputAdjoints, outputAdjoints, isInputActive },
  ) {
    const { ir } = emitter;
    const [toLogOmega, toGamma, toRho] = inputAdjoints;
    const seed = outputAdjoints[0].at();
    const [stateCount] = gamma.dims;
    emitBackwardRecursion(emitter, gamma, ratios, (t, futureRatios, inclusiveRatios) => {
      ir.branch(isInputActive[0], () =>
        ir.loop(stateCount, (k) =>
          toLogOmega.set([k, t], mul(mul(seed, stateProbabilities.at(k, t)), futureRatios.at(k)), true),
        ),
      );
      ir.branch(
        eq(t, 0),
        () =>
          ir.branch(isInputActive[2], () =>
            ir.loop(stateCount, (k) => toRho.set([k], mul(seed, inclusiveRatios.at(k)), true)),
          ),
        () =>
          ir.branch(isInputActive[1], () =>
            emitter.forEach(gamma, (i, j) =>
              toGamma.set([i, j], mul(stateProbabilities.at(i, sub(t, 1)), mul(seed, inclusiveRatios.at(j))), true),
            ),
          ),
      );
    });
  },
};

function lowerFilter(call: LibraryCall): FilterResult & { readonly gamma: Tensor } {
  const { emitter } = call;
  const [logOmega, gamma, rho] = materializeArguments(call);
  const stateCount = "the number of rows of the log densities";
  checkSquare(emitter, "the transition matrix", gamma);
  emitter.checkSameSize(stateCount, logOmega.dims[0], "the size of the transition matrix", gamma.dims[0]);
  emitter.checkSameSize(stateCount, logOmega.dims[0], "the size of the initial distribution", rho.dims[0]);
  checkSimplex(emitter, ["the initial distribution"], rho);
  getStructureTransform("row_stochastic_matrix").validate(emitter, ["the transition matrix"], gamma);
  const logMarginal = emitter.allocate("marginal", SCALAR_SHAPE);
  const [stateProbabilities, ratios] = [
    emitter.allocate("probabilities", logOmega),
    emitter.allocate("ratios", logOmega),
  ];
  callCustomVjp(emitter, filterProcedure, [logOmega, gamma, rho], [logMarginal, stateProbabilities, ratios]);
  return { logMarginal: logMarginal.at(), stateProbabilities, likelihoodRatios: ratios, gamma };
}

/** Like `lowerFilter`, but rejects observations of density 0, on which nothing can be conditioned. */
function lowerCheckedFilter(call: LibraryCall): ReturnType<typeof lowerFilter> {
  const filtered = lowerFilter(call);
  const { logMarginal } = filtered;
  call.emitter.checkValue(isFiniteReal(logMarginal), "the log density of the observations", [], logMarginal, "finite");
  return filtered;
}

export const hiddenMarkov: LowererTable = {
  hmm_marginal: (call) => createScalar(lowerFilter(call).logMarginal),

  hmm_hidden_state_prob(call) {
    const { emitter } = call;
    const { gamma, stateProbabilities, likelihoodRatios: ratios } = lowerCheckedFilter(call);
    const smoothed = emitter.allocate("smoothed", stateProbabilities);
    emitBackwardRecursion(emitter, gamma, ratios, (t, futureRatios) =>
      emitter.forEach(futureRatios, (k) => smoothed.set([k, t], mul(stateProbabilities.at(k, t), futureRatios.at(k)))),
    );
    return smoothed;
  },

  /** Backward sampling: from the last time to the first, draws each state given its successor. */
  hmm_latent_rng(call) {
    const { emitter } = call;
    const { ir } = emitter;
    const { gamma, stateProbabilities } = lowerCheckedFilter(call);
    const [stateCount, timeCount] = stateProbabilities.dims;
    const path = emitter.allocate("path", createVectorShape(timeCount), "int");
    const nextState = ir.declareScalar("next_state", int(0));
    ir.loop(timeCount, (step) => {
      const [t, next] = [sub(sub(timeCount, 1), step), ir.read(nextState)];
      const weights = createVector(stateCount, (k) =>
        mul(stateProbabilities.at(k, t), select(eq(step, 0), 1, gamma.at(k, next))),
      );
      const state = drawCategory(emitter, weights);
      path.set([t], add(state, 1));
      ir.write(nextState, state);
    });
    return path;
  },
};
