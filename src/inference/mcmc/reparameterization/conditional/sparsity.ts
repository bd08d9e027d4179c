// Finds which outputs of a function depend on which inputs, by perturbing many inputs at once. Inputs that share no
// output have one colour, and one evaluation gives all their derivatives (Curtis, Powell and Reid, 1974).

/** For each column, the rows that depend on it. */
export type Pattern = readonly (readonly number[])[];

/** Perturbs `columns`, and returns the rows that change, or undefined if the function fails. */
export type ChangeDetector = (columns: readonly number[]) => readonly number[] | undefined;

const MAX_INITIAL_GROUPS = 16;

/** Returns the columns of each colour, or undefined if over `maxColorCount` are needed. Empty columns are omitted. */
export function colorColumns(pattern: Pattern, maxColorCount: number): number[][] | undefined {
  const colors: number[][] = [];
  // The colours that a row has are those below its count, and those in its list. So a dense row takes linear time.
  const countsByRow: number[] = [];
  const listsByRow: (number[] | undefined)[] = [];
  const lastConflict: number[] = [];
  for (let column = 0; column < pattern.length; column++) {
    const rows = pattern[column];
    if (rows.length === 0) continue;
    let color = 0;
    for (const row of rows) {
      color = Math.max(color, (countsByRow[row] ??= 0));
      listsByRow[row]?.forEach((used) => (lastConflict[used] = column));
    }
    while (lastConflict[color] === column) color++;
    if (color === maxColorCount) return undefined;
    (colors[color] ??= []).push(column);
    for (const row of rows)
      if (color === countsByRow[row]) countsByRow[row]++;
      else (listsByRow[row] ??= []).push(color);
  }
  return colors;
}

interface ColumnRange {
  readonly start: number;
  readonly end: number;
  readonly rows: readonly number[];
}

const listColumns = ({ start, end }: Omit<ColumnRange, "rows">): number[] =>
  Array.from({ length: end - start }, (_, k) => start + k);

/**
 * Bisects ranges of columns, those of one colour together, so the evaluations grow with the log of `columnCount`.
 * Returns undefined if an evaluation fails, or if over `maxColorCount` colours are needed.
 */
export function findPattern(
  columnCount: number,
  detectChanges: ChangeDetector,
  maxColorCount: number,
): Pattern | undefined {
  const pattern = Array.from({ length: columnCount }, (): readonly number[] => []);
  const groupCount = Math.min(columnCount, MAX_INITIAL_GROUPS);
  let ranges: ColumnRange[] = [];
  for (let k = 0; k < groupCount; k++) {
    const [start, end] = [k, k + 1].map((edge) => Math.floor((edge * columnCount) / groupCount));
    const rows = detectChanges(listColumns({ start, end }));
    if (!rows) return undefined;
    ranges.push({ start, end, rows });
  }
  for (;;) {
    for (const { start, end, rows } of ranges) if (end - start === 1) pattern[start] = rows;
    const parents = ranges.filter(({ start, end, rows }) => end - start > 1 && rows.length > 0);
    if (parents.length === 0) return pattern;
    const colors = colorColumns(
      parents.map(({ rows }) => rows),
      maxColorCount,
    );
    if (!colors) return undefined;
    ranges = [];
    for (const members of colors)
      for (const isUpperHalf of [false, true]) {
        const halves = members.map((member) => {
          const { start, end, rows } = parents[member];
          const middle = (start + end) >> 1;
          return isUpperHalf ? { start: middle, end, rows } : { start, end: middle, rows };
        });
        const changed = detectChanges(halves.flatMap(listColumns));
        if (!changed) return undefined;
        const changedRows = new Set(changed);
        for (const half of halves) ranges.push({ ...half, rows: half.rows.filter((row) => changedRows.has(row)) });
      }
    ranges.sort((a, b) => a.start - b.start);
  }
}
