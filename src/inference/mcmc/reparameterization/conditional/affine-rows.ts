// Expresses a group's residuals and effects as offset + coefficients · x, where x is the group's coordinates. Offsets
// and coefficients are functions of the other coordinates. Those that are not constant are read from evaluations of the
// hierarchy at probes, in which x is zero but for ones in coordinates that share no row.
import type { Hierarchy } from "../../../../runtime/hierarchy.js";
import { createTestPoint, listValueOutputs, type LatentGroup } from "./latent-groups.js";
import { colorColumns, findPattern, type Pattern } from "./sparsity.js";
import { createConstant, readSlot, scaleExpression, type Expression } from "./tape-builder.js";

/** The limit for the coordinates in one row, such as a soft constraint on a sum. */
const MAX_ROW_LENGTH = 2000;
/** The limit for the probes of each step. */
const MAX_PROBE_COUNT = 32;
const TOLERANCE = 1e-11;

export interface AffineRow {
  readonly offset: Expression;
  /** Each with its index in the group's coordinates. */
  readonly coefficients: (readonly [column: number, value: Expression])[];
}

export const getLatentColumns = ({ coefficients }: AffineRow, latentCount: number): number[] =>
  coefficients.map(([column]) => column).filter((column) => column < latentCount);

/** Expressions read output k of probe p from the slot `1 + p * outputCount + k`. */
export interface AffineRows {
  /** The columns that are 1 in each probe. */
  readonly probes: readonly Int32Array[];
  /** By output. */
  readonly rows: ReadonlyMap<number, AffineRow>;
  /** Returns an output that does not depend on x. */
  readonly readPrecision: (output: number) => Expression;
}

const differs = (a: number, b: number, scale = Math.abs(a) + Math.abs(b)): boolean =>
  !(Math.abs(a - b) <= TOLERANCE * scale);

/** Returns undefined if the hierarchy fails at a test point, or the rows are too dense. */
export function findAffineRows(hierarchy: Hierarchy, dimension: number, group: LatentGroup): AffineRows | undefined {
  const { coordinates } = group;
  const { outputCount } = hierarchy;
  const outputs = [...group.priors, ...group.effects].flatMap(listValueOutputs);
  // A quantity that is equal at both points is taken to be constant. An error here costs only efficiency.
  const points = [createTestPoint(dimension, 3), createTestPoint(dimension, 4)];
  const weights = createTestPoint(coordinates.length, 5).map((value) => value + 1);
  let hasFailed = false;
  const evaluate = (point: Float64Array, columns: readonly number[], isWeighted = false): Float64Array => {
    const result = new Float64Array(outputCount);
    for (const i of coordinates) point[i] = 0;
    for (const column of columns) point[coordinates[column]] = isWeighted ? weights[column] : 1;
    hasFailed ||= !hierarchy.evaluate(point, result);
    return result;
  };
  const offsets = points.map((point) => evaluate(point, []));
  const pattern = findPattern(
    coordinates.length,
    (columns) => {
      const result = evaluate(points[0], columns, true);
      return hasFailed ? undefined : outputs.filter((k) => differs(result[k], offsets[0][k]));
    },
    MAX_ROW_LENGTH,
  );
  const colors = pattern && colorColumns(pattern, MAX_ROW_LENGTH);
  if (!colors) return undefined;

  // For each column, and each of its rows, the coefficient at both points.
  const samples: (readonly number[])[][] = pattern.map(() => []);
  for (const columns of colors) {
    const results = points.map((point) => evaluate(point, columns));
    for (const column of columns)
      samples[column] = pattern[column].map((k) => results.map((result, p) => result[k] - offsets[p][k]));
  }
  const isVarying = (column: number, position: number): boolean => {
    const [a, b] = samples[column][position];
    return differs(a, b, Math.abs(a) + Math.abs(offsets[0][pattern[column][position]]));
  };
  const varyingRows = new Set(pattern.flatMap((rows, column) => rows.filter((_, k) => isVarying(column, k))));
  // Only the rows that are read from a probe must have at most one of its columns.
  const varyingPattern: Pattern = pattern.map((rows, column) =>
    rows.some((_, k) => isVarying(column, k)) ? rows.filter((row) => varyingRows.has(row)) : [],
  );
  const probes = colorColumns(varyingPattern, MAX_PROBE_COUNT);
  if (hasFailed || !probes) return undefined;
  const probeByColumn = new Map(probes.flatMap((columns, probe) => columns.map((column) => [column, probe])));
  if (probes.length === 0 || outputs.some((k) => differs(offsets[0][k], offsets[1][k]))) probes.push([]);

  // Quantities with the same values at both points share an expression, so that the tape can share their products.
  const expressions = new Map<string, Expression>();
  const getExpression = (a: number, b: number, isConstant: boolean, create: () => Expression): Expression =>
    isConstant ? createConstant(a) : expressions.getOrInsertComputed(`${a} ${b}`, create);
  const readOutput = (probe: number, output: number): Expression => readSlot(1 + probe * outputCount + output);
  const readOffset = (k: number): Expression =>
    getExpression(offsets[0][k], offsets[1][k], !differs(offsets[0][k], offsets[1][k]), () =>
      readOutput(probes.length - 1, k),
    );
  const rows = new Map(outputs.map((k): [number, AffineRow] => [k, { offset: readOffset(k), coefficients: [] }]));
  pattern.forEach((rowOutputs, column) =>
    rowOutputs.forEach((k, position) => {
      const { offset, coefficients } = rows.get(k)!;
      const [a, b] = samples[column][position];
      const readDifference = (): Expression => [
        ...readOutput(probeByColumn.get(column)!, k),
        ...scaleExpression(offset, -1),
      ];
      coefficients.push([column, getExpression(a, b, !isVarying(column, position), readDifference)]);
    }),
  );
  return { probes: probes.map((columns) => Int32Array.from(columns)), rows, readPrecision: readOffset };
}
