// Ordinal distributions: the outcome is the interval between cut points that contains a latent variable.
import { int, real, type Node } from "../../../ir/node.js";
import { add, eq, isNaNReal, lt, max, min, neg, not, select, sub, toInt } from "../../../ir/operators.js";
import { toOneBased, type Emitter } from "../../emitter.js";
import { applyFormula } from "../../formulas/call.js";
import { emitRandomDraw } from "../../formulas/inline.js";
import { asTensor, createScalar, createVector, type Tensor } from "../../value.js";
import { getBroadcastElement } from "../broadcast.js";
import type { LibraryCall, Lowerer, LowererTable } from "../call.js";
import { getStructureTransform } from "../constraints/structures.js";
import { checkElements } from "../domains.js";
import {
  forEachVector,
  getArgumentIndices,
  getCheckedOutcome,
  getVector,
  getVectorSize,
  isArrayOfVectors,
  materializeArguments,
} from "./arguments.js";

function checkCutPoints(emitter: Emitter, cuts: Tensor): void {
  checkElements(emitter, "cut point", cuts, "finite");
  forEachVector(emitter, "the vector of cut points", cuts, (name, vector) =>
    getStructureTransform("ordered").validate(emitter, name, vector),
  );
}

type Interval = readonly [lower: Node, upper: Node];

/**
 * Returns the cut points on either side of the zero-based category `k`, minus `location`. The outer ends are infinite
 * at any location.
 */
function getCategoryInterval(cuts: Tensor, k: Node, location: Node = real(0)): Interval {
  const [size] = cuts.dims;
  return [
    select(eq(k, 0), -Infinity, sub(cuts.at(max(sub(k, 1), 0)), location)),
    select(eq(k, size), Infinity, sub(cuts.at(max(min(k, sub(size, 1)), 0)), location)),
  ];
}

/**
 * Returns the sum of `term` over the observations. It receives the interval minus the location, the interval, and its
 * index.
 */
function sumOverOutcomes(
  emitter: Emitter,
  [variate, locations, cuts]: Tensor[],
  term: (centered: Interval, interval: Interval, k: Node) => Node,
): Node {
  const shape = variate.dims.length > 0 ? variate : locations;
  if (locations.dims.length > 0)
    emitter.checkSameSize("the number of variates", shape.dims[0], "that of locations", locations.dims[0]);
  // As in Stan, an array of one vector is broadcast to every observation.
  const isShared = isArrayOfVectors(cuts) && eq(cuts.dims[0], 1);
  if (isShared) {
    const count = select(isShared, shape.dims[0], cuts.dims[0]);
    emitter.checkSameSize("the number of variates", shape.dims[0], "that of vectors of cut points", count);
  }
  checkCutPoints(emitter, cuts);
  return emitter.emitSum(shape, (...n) => {
    const k = sub(getCheckedOutcome(emitter, variate, n, 1, add(getVectorSize(cuts), 1)), 1);
    const location = getBroadcastElement(locations, ...n);
    emitter.checkValue(
      not(isNaNReal(location)),
      "location",
      locations.dims.length > 0 ? toOneBased(n) : [],
      location,
      "a number",
    );
    const ownCuts = getVector(emitter, cuts, isShared ? select(isShared, 0, n[0]) : int(0));
    return term(getCategoryInterval(ownCuts, k, location), getCategoryInterval(ownCuts, k), k);
  });
}

/** F(upper - η) - F(lower - η) is the product F(η - lower) F(upper - η) (1 - exp(lower - upper)), which cannot cancel. */
export function lowerOrderedLogistic(call: LibraryCall, variate: Tensor, locations: Tensor, cuts: Tensor): Node {
  const { emitter } = call;
  const computeLogWidth = ([lower, upper]: Interval): Node => applyFormula(emitter, "log1m_exp", [sub(lower, upper)]);
  const logF = (x: Node): Node => applyFormula(emitter, "log_inv_logit", [x]);
  const isReused = variate.dims.length + locations.dims.length > 0 && !isArrayOfVectors(cuts);
  const logWidths =
    isReused && emitter.copy(createVector(add(cuts.dims[0], 1), (k) => computeLogWidth(getCategoryInterval(cuts, k))));
  return sumOverOutcomes(emitter, [variate, locations, cuts], ([lower, upper], interval, k) =>
    call.lowerSummand(
      () => add(add(logF(neg(lower)), logF(upper)), logWidths ? logWidths.at(k) : computeLogWidth(interval)),
      getArgumentIndices(call),
    ),
  );
}

function computeLogNormalMass(emitter: Emitter, [lower, upper]: Interval, [lowerCut, upperCut]: Interval): Node {
  return applyFormula(emitter, "logNormalInterval", [lower, upper, sub(upperCut, lowerCut)]);
}

const createOrdinalRngLowerer =
  (generatorName: string): Lowerer =>
  (call) => {
    const { emitter } = call;
    const [location, cuts] = materializeArguments(call);
    checkCutPoints(emitter, cuts);
    checkElements(emitter, "location", location, "a number");
    // The noise is compared with the differences, since adding it to a large location would round it away.
    const residual = emitRandomDraw(emitter, generatorName, [0, 1]);
    const exceededCount = emitter.emitSum(cuts, (k) => toInt(lt(sub(cuts.at(k), location.at()), residual)), "int");
    return createScalar(add(exceededCount, 1));
  };

function getOrdinalArguments({ emitter, args }: LibraryCall): [Tensor, Tensor, Tensor] {
  const [variate, locations, cuts] = args.map(asTensor);
  return [variate, locations, emitter.materialize(cuts)];
}

export const ordinalDistributions: LowererTable = {
  ordered_logistic_lpmf: (call) => createScalar(lowerOrderedLogistic(call, ...getOrdinalArguments(call))),
  // Stan's `~` drops no term of this density, even for data.
  ordered_probit_lpmf: (call) =>
    createScalar(
      sumOverOutcomes(call.emitter, getOrdinalArguments(call), (centered, interval) =>
        computeLogNormalMass(call.emitter, centered, interval),
      ),
    ),
  ordered_logistic_rng: createOrdinalRngLowerer("logistic_rng"),
  ordered_probit_rng: createOrdinalRngLowerer("normal_rng"),
};
