// The coordinates θ = A x + a in which a group's likelihood is approximated: its effects, such as `tau * z`, and its own
// coordinates x where they have none. A and a depend on the hyperparameters, while the likelihood of θ does not.
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import { getLatentColumns, type AffineRow, type AffineRows } from "./affine-rows.js";
import { listValueOutputs, type LatentGroup } from "./latent-groups.js";
import { getPositionSlot, ProbedTape } from "./probed-tape.js";
import { factorize, solveLower, solveUpper, SymmetricMatrix } from "./sparse-cholesky.js";
import { createConstant, readSlot, scaleExpression, Sum, TapeBuilder, type Expression } from "./tape-builder.js";

const MAX_TERM_COUNT = 1e6;

/** Maps a position and a vector to a vector, which is NaN if the hierarchy fails. */
type VectorFunction = (position: Float64Array, vector: Float64Array) => Float64Array;

export interface EffectSpace {
  /** Those of the locations are last. */
  readonly rows: readonly AffineRow[];
  /** Returns θ at a position. */
  readonly computeEffects: (position: Float64Array) => Float64Array;
  /** Returns the x nearest to that of the position at which θ equals the vector. */
  readonly solveLatents: VectorFunction;
  /** Returns the gradient in θ, from one in x. */
  readonly convertGradient: VectorFunction;
}

const createIdentityRow = (column: number): AffineRow => ({ offset: [], coefficients: [[column, createConstant(1)]] });

/** Returns the rows for the group's latents. They are at most as many, so that they can be independent. */
function selectRows({ latentCount, effects }: LatentGroup, { rows }: AffineRows): AffineRow[] {
  const coveredColumns = new Set<number>();
  const selected: AffineRow[] = [];
  const rowsBySite = Array.from(Map.groupBy(effects, ({ siteIndex }) => siteIndex).values(), (terms) =>
    terms
      .flatMap(listValueOutputs)
      .map((output) => rows.get(output)!)
      .filter((row) => getLatentColumns(row, latentCount).length > 0),
  );
  for (const siteRows of rowsBySite.sort((a, b) => b.length - a.length)) {
    const columns = new Set(siteRows.flatMap((row) => getLatentColumns(row, latentCount)));
    if (selected.length + siteRows.length > coveredColumns.union(columns).size) continue;
    for (const row of siteRows) selected.push(row);
    for (const column of columns) coveredColumns.add(column);
  }
  for (let column = 0; column < latentCount; column++)
    if (!coveredColumns.has(column)) selected.push(createIdentityRow(column));
  return selected;
}

const multiplyRow = (builder: TapeBuilder, { coefficients }: AffineRow, vector: readonly Expression[]): Expression =>
  coefficients.flatMap(([column, value]) => builder.multiply(value, vector[column]));

/** Returns the columns of A, each as its rows and values. */
function transposeRows(rows: readonly AffineRow[], columnCount: number): AffineRow[] {
  const columns = Array.from({ length: columnCount }, (): AffineRow => ({ offset: [], coefficients: [] }));
  rows.forEach(({ coefficients }, row) => {
    for (const [column, value] of coefficients) columns[column].coefficients.push([row, value]);
  });
  return columns;
}

/** Returns (A Aᵀ)⁻¹ `vector`. */
function solveGram(builder: TapeBuilder, columns: readonly AffineRow[], vector: readonly Expression[]): Expression[] {
  const gram = new SymmetricMatrix(vector.length);
  for (const { coefficients } of columns)
    for (const [i, a] of coefficients)
      for (const [j, b] of coefficients) if (j <= i) gram.getElement(i, j).add(builder.multiply(a, b));
  const factor = factorize(builder, gram);
  const sums = vector.map((expression) => new Sum(expression));
  return solveUpper(builder, factor, solveLower(builder, factor, sums));
}

/** Throws a `TapeLimitError` if A is too dense. */
export function createEffectSpace(
  hierarchy: Hierarchy,
  dimension: number,
  group: LatentGroup,
  affineRows: AffineRows,
): EffectSpace {
  const { coordinates, latentCount } = group;
  const { probes } = affineRows;
  const latentRows = selectRows(group, affineRows);
  const rows = [...latentRows, ...[...coordinates.keys()].slice(latentCount).map(createIdentityRow)];
  const columns = transposeRows(latentRows, coordinates.length);
  // The solves leave out the locations, which are known, and whose columns would make A Aᵀ dense.
  const latentColumns = columns.slice(0, latentCount);
  if (group.effects.length === 0)
    return {
      rows,
      computeEffects: (position) => Float64Array.from(coordinates, (i) => position[i]),
      solveLatents: (_, effects) => effects,
      convertGradient: (_, gradient) => gradient,
    };
  const positionSlot = getPositionSlot(hierarchy, probes.length);
  const vectorSlot = positionSlot + dimension;
  const latents = Array.from(coordinates, (i) => readSlot(positionSlot + i));
  const vector = latents.map((_, k) => readSlot(vectorSlot + k));
  const recordFunction = (record: (builder: TapeBuilder) => Expression[]): VectorFunction => {
    const builder = new TapeBuilder(vectorSlot + vector.length, MAX_TERM_COUNT);
    const results = record(builder);
    const resultSlot = builder.reserveSlots(results.length);
    results.forEach((expression, k) => builder.emit(expression, undefined, resultSlot + k));
    const tape = new ProbedTape(hierarchy, dimension, { coordinates, probes, program: builder.finish() });
    const { length } = builder;
    return (position, values) => {
      tape.values.set(values, vectorSlot);
      const isValid = tape.evaluate(position, length);
      const result = tape.values.slice(resultSlot, resultSlot + results.length);
      return isValid ? result : result.fill(NaN);
    };
  };
  const recordEffects = (builder: TapeBuilder, x: readonly Expression[]): Expression[] =>
    rows.map((row) => [...row.offset, ...multiplyRow(builder, row, x)]);
  const emptyVector = new Float64Array(0);
  const computeEffects = recordFunction((builder) => recordEffects(builder, latents));
  return {
    rows,
    computeEffects: (position) => computeEffects(position, emptyVector),
    solveLatents: recordFunction((builder) => {
      const locations = vector.slice(latentRows.length, rows.length);
      const residuals = recordEffects(builder, [...latents.slice(0, latentCount), ...locations])
        .slice(0, latentRows.length)
        .map((effect, k) => [...vector[k], ...scaleExpression(effect, -1)]);
      const multipliers = solveGram(builder, latentColumns, residuals);
      return [
        ...latentColumns.map((column, k) => [...latents[k], ...multiplyRow(builder, column, multipliers)]),
        ...locations,
      ];
    }),
    convertGradient: recordFunction((builder) => {
      const latentGradient = vector.map((value, k) => (k < latentCount ? value : []));
      const scores = solveGram(
        builder,
        latentColumns,
        latentRows.map((row) => multiplyRow(builder, row, latentGradient)),
      );
      const locationScores = columns
        .slice(latentCount)
        .map((column, k) => [...vector[latentCount + k], ...scaleExpression(multiplyRow(builder, column, scores), -1)]);
      return [...scores, ...locationScores];
    }),
  };
}
