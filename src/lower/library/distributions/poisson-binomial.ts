// The number of successes in independent trials with unequal probabilities.
//
// After a trial with probability θ, P(count = k) is θ P(count = k - 1) + (1 - θ) P(count = k). P(count ≤ k) and P(count
// > k) follow the same recurrence from other initial values, so neither tail is computed by subtraction.
import { int, real, type Node } from "../../../ir/node.js";
import { add, eq, exp, gt, max, select, toInt } from "../../../ir/operators.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { createMatrixShape, createScalar } from "../../value.js";
import type { LibraryCall, LowererTable } from "../call.js";
import { checkElements } from "../domains.js";
import { getCheckedOutcome, materializeArguments } from "./arguments.js";

/** The log probability before any trial: for k = -1, for k = 0, and for any greater k. */
type InitialValues = readonly [negative: number, zero: number, positive: number];

const PMF_INITIAL_VALUES: InitialValues = [-Infinity, 0, -Infinity];
const CDF_INITIAL_VALUES: InitialValues = [-Infinity, 0, 0];
const CCDF_INITIAL_VALUES: InitialValues = [0, -Infinity, -Infinity];

function computeLogProbability(call: LibraryCall, [negative, zero, positive]: InitialValues): Node {
  const { emitter } = call;
  const { ir } = emitter;
  const [variate, theta] = materializeArguments(call);
  const [trialCount] = theta.dims;
  checkElements(emitter, "probability", theta, "from 0 to 1");
  const maxOutcome = ir.declareScalar("largest", int(0));
  emitter.forEach(variate, (...n) =>
    ir.write(maxOutcome, max(ir.read(maxOutcome), getCheckedOutcome(emitter, variate, n, 0, trialCount))),
  );
  const counts = add(ir.read(maxOutcome), 1);

  // Row k + 1 is for the count k, and column t follows t trials.
  const shape = createMatrixShape(add(counts, 1), add(trialCount, 1));
  emitter.checkSizes("the table of probabilities", shape.dims);
  const table = emitter.allocate("table", shape);
  ir.loop(shape.dims[0], (row) => {
    const nonNegative = select(gt(row, 1), real(positive), zero);
    table.set([row, int(0)], select(eq(row, 0), negative, nonNegative));
  });
  ir.loop(trialCount, (t) => {
    table.set([int(0), add(t, 1)], real(negative));
    ir.loop(counts, (k) => {
      const mixed = applyFormula(emitter, "log_mix", [theta.at(t), table.at(k, t), table.at(add(k, 1), t)]);
      table.set([add(k, 1), add(t, 1)], mixed);
    });
  });
  return emitter.emitSum(variate, (...n) =>
    table.at(add(getCheckedOutcome(emitter, variate, n, 0, trialCount), 1), trialCount),
  );
}

export const poissonBinomial: LowererTable = {
  // Stan's `~` drops no term of this density, even for data.
  poisson_binomial_lpmf: (call) => createScalar(computeLogProbability(call, PMF_INITIAL_VALUES)),
  poisson_binomial_lcdf: (call) => createScalar(computeLogProbability(call, CDF_INITIAL_VALUES)),
  poisson_binomial_cdf: (call) => createScalar(exp(computeLogProbability(call, CDF_INITIAL_VALUES))),
  poisson_binomial_lccdf: (call) => createScalar(computeLogProbability(call, CCDF_INITIAL_VALUES)),
  poisson_binomial_rng(call) {
    const { emitter } = call;
    const [theta] = materializeArguments(call);
    checkElements(emitter, "probability", theta, "from 0 to 1");
    return createScalar(
      emitter.emitSum(theta, (t) => toInt(emitRandomDraw(emitter, "bernoulli_rng", [theta.at(t)])), "int"),
    );
  },
};
