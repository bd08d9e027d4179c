// Records the tape of a `ConditionalMap`: it sums the quadratic forms of a group's priors and of its fitted likelihood,
// and factorises the result.
import type { Matrix } from "../../../../math/linalg/matrix.js";
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import type { AffineRow } from "./affine-rows.js";
import type { ConditionalSpec } from "./conditional-map.js";
import type { GroupStructure } from "./group-structure.js";
import { listValueOutputs } from "./latent-groups.js";
import type { QuadraticLikelihood, SparseVector } from "./likelihood-fit.js";
import { getPositionSlot } from "./probed-tape.js";
import { QuadraticForm, type WeightedRow } from "./quadratic-form.js";
import { RankOneUpdate } from "./rank-one-update.js";
import { factorize, multiplyUpper, solveLower, solveUpper } from "./sparse-cholesky.js";
import { EXP } from "./wasm/instruction-set.js";
import {
  createConstant,
  readSlot,
  scaleExpression,
  Sum,
  TapeBuilder,
  TapeLimitError,
  type Expression,
} from "./tape-builder.js";

/** Products of constants are folded, and the inverse is not counted, so the builder sees more products than are kept. */
const PRODUCTS_PER_TERM = 4;
/** Up to `MAX_UPDATE_COUNT` prior rows of more coordinates than this are applied as rank-one updates. */
const MAX_SPARSE_ROW_LENGTH = 12;
const MAX_UPDATE_COUNT = 4;

function addPriors(form: QuadraticForm, { group, affineRows: { rows, readPrecision } }: GroupStructure): void {
  const denseRows = new Set(
    group.priors
      .filter(({ blockSize }) => blockSize === 1)
      .flatMap(listValueOutputs)
      .map((output) => rows.get(output)!)
      .filter(({ coefficients }) => coefficients.length > MAX_SPARSE_ROW_LENGTH),
  );
  for (const { firstValue, blockCount, blockSize, firstPrecision, precisionStride } of group.priors)
    for (let block = 0; block < blockCount; block++) {
      const blockRows = Array.from({ length: blockSize }, (_, i) => rows.get(firstValue + block * blockSize + i)!);
      const readElement = (i: number, j: number): Expression =>
        readPrecision(firstPrecision + block * precisionStride + Math.max(i, j) * blockSize + Math.min(i, j));
      if (denseRows.size <= MAX_UPDATE_COUNT && denseRows.has(blockRows[0]))
        form.addDenseRow(blockRows[0], readElement(0, 0));
      else
        blockRows.forEach((row, i) =>
          form.addRow(
            row,
            blockRows.map((other, j) => [other, readElement(i, j)]),
            [],
          ),
        );
    }
}

function addLikelihood(
  form: QuadraticForm,
  builder: TapeBuilder,
  rows: readonly AffineRow[],
  { precisions, scores, exponents, slopes, meanEffects, meanPosition }: QuadraticLikelihood,
  positionSlot: number,
): void {
  const multiplyDeviations = (vector: SparseVector, factor: number): Expression => {
    const sum = new Sum(createConstant(vector.reduce((sum, [i, value]) => sum - factor * value * meanPosition[i], 0)));
    for (const [i, value] of vector) sum.add(scaleExpression(readSlot(positionSlot + i), factor * value));
    return sum.terms;
  };
  // Effects with equal exponents have one key, which is the index of the first of them.
  const keysByText = new Map<string, number>();
  const keys = exponents.map((vector, i) => keysByText.getOrInsert(String(vector), i));
  const factors = new Map<number, Expression>();
  const getFactor = (i: number, j: number): Expression =>
    factors.getOrInsertComputed(Math.min(keys[i], keys[j]) * keys.length + Math.max(keys[i], keys[j]), () => {
      const exponent =
        keys[i] === keys[j]
          ? multiplyDeviations(exponents[i], 1)
          : multiplyDeviations([...exponents[i], ...exponents[j]], 0.5);
      return exponent.length === 0 ? createConstant(1) : readSlot(builder.emit(exponent, EXP));
    });
  rows.forEach((row, i) => {
    const weightedRows = precisions[i].map(([j, value]): WeightedRow => [
      rows[j],
      scaleExpression(getFactor(i, j), value),
    ]);
    const score = new Sum([...createConstant(scores[i]), ...multiplyDeviations(slopes[i], 1)]);
    const otherTerms = new Sum();
    for (const [j, value] of precisions[i])
      if (keys[i] === keys[j]) score.add(createConstant(value * meanEffects[j]));
      else otherTerms.add(scaleExpression(getFactor(i, j), value * meanEffects[j]));
    form.addRow(row, weightedRows, [...builder.multiply(getFactor(i, i), score.terms), ...otherTerms.terms]);
  });
}

/** `basis` is that of a `Rotation`, or empty. Throws a `TapeLimitError` if it would have over `maxTermCount` terms. */
export function recordConditionalMap(
  hierarchy: Hierarchy,
  structure: GroupStructure,
  likelihood: QuadraticLikelihood,
  basis: Matrix,
  maxTermCount: number,
): ConditionalSpec {
  const { coordinates } = structure.group;
  const { probes } = structure.affineRows;
  const positionSlot = getPositionSlot(hierarchy, probes.length);
  const builder = new TapeBuilder(positionSlot + likelihood.meanPosition.length, PRODUCTS_PER_TERM * maxTermCount);
  const form = new QuadraticForm(builder, coordinates.length);
  addPriors(form, structure);
  addLikelihood(form, builder, structure.effectSpace.rows, likelihood, positionSlot);
  const factor = factorize(builder, form.precision);
  const updates: RankOneUpdate[] = [];
  const whiten = (vector: Sum[]): Expression[] =>
    updates.reduce((result, update) => update.multiply(result), solveLower(builder, factor, vector));
  for (const [{ coefficients }, weight] of form.denseRows) {
    const row = Array.from(coordinates, () => new Sum());
    for (const [column, value] of coefficients) row[column].add(value);
    updates.push(new RankOneUpdate(builder, whiten(row), weight));
  }
  const whitenedMean = whiten(form.linear);
  // The position holds z when the map is applied, and x when it is inverted.
  const inputs = Array.from(coordinates, (i) => readSlot(positionSlot + i));
  const shifted = inputs.map((input, k): Expression => [...whitenedMean[k], ...input]);
  const dimension = likelihood.meanPosition.length;
  const latentSlot = builder.reserveSlots(dimension);
  const latentSlots = coordinates.map((i) => latentSlot + i);
  const scaled = updates.reduceRight((result, update) => update.multiply(result), shifted);
  if (basis.length === 0) solveUpper(builder, factor, scaled, latentSlots);
  else {
    const transposed = basis.map((row, i) => row.map((_, k) => basis[k][i]));
    builder
      .multiplyByMatrix(transposed, solveUpper(builder, factor, scaled))
      .forEach((latent, k) => builder.emit(latent, undefined, latentSlots[k]));
  }
  const forwardLength = builder.length;
  if (forwardLength > maxTermCount) throw new TapeLimitError();

  const standardizedSlot = builder.reserveSlots(dimension);
  const products = multiplyUpper(builder, factor, builder.multiplyByMatrix(basis, inputs));
  updates
    .reduce((result, update) => update.solve(result), products)
    .forEach((product, k) =>
      builder.emit([...product, ...scaleExpression(whitenedMean[k], -1)], undefined, standardizedSlot + coordinates[k]),
    );
  return { coordinates, probes, program: builder.finish(), forwardLength, latentSlot, standardizedSlot };
}
