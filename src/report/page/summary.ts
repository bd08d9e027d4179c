// The summary table, which can be filtered and sorted, and shows a page at a time.
import { toColumnName, getVariableName } from "../../runtime/column-names.js";
import { formatList } from "../../support/format-text.js";
import type { ReportContent } from "../content.js";
import { createDiv, createCell, createElement, createNameFilter, createNote, Pager, createSection } from "./dom.js";

type Row = readonly string[];
const ROWS_PER_PAGE = 20;

/** Draws each row's outer quantiles and mean, on a scale that the elements of its variable share. */
function createIntervalRenderer({ heading, rows }: ReportContent): (row: Row) => HTMLElement {
  const [lowerColumn, upperColumn] = [
    heading.findIndex((title) => title.endsWith("%")),
    heading.findLastIndex((title) => title.endsWith("%")),
  ];
  const getInterval = (row: Row): number[] =>
    [Number(row[lowerColumn]), Number(row[upperColumn])].sort((a, b) => a - b);
  const ranges = new Map<string, { low: number; high: number; count: number }>();
  const getVariable = (row: Row): string => getVariableName(toColumnName(row[0]));
  for (const row of rows) {
    const [from, to] = getInterval(row);
    const { low = Infinity, high = -Infinity, count = 0 } = ranges.get(getVariable(row)) ?? {};
    if (Number.isFinite(to - from))
      ranges.set(getVariable(row), { low: Math.min(low, from), high: Math.max(high, to), count: count + 1 });
  }
  return (row) => {
    const { low = NaN, high = NaN, count = 0 } = ranges.get(getVariable(row)) ?? {};
    const createMark = (className: string, from: number, to = from): HTMLElement | false => {
      const mark = createDiv(className);
      mark.style.left = `${(100 * (from - low)) / (high - low)}%`;
      mark.style.right = `${(100 * (high - to)) / (high - low)}%`;
      return from >= low && to <= high && mark;
    };
    const [from, to] = getInterval(row);
    const isDrawn = count > 1 && high > low;
    return createElement(
      "td",
      {},
      isDrawn &&
        createDiv(
          "interval",
          createMark("zero", 0),
          createMark("span", from, to),
          createMark("center", Number(row[1])),
        ),
    );
  };
}

export function renderSummarySection(content: ReportContent, showPlots: (name: string) => void): HTMLElement {
  const { heading, limits, leftOut, quantities } = content;
  const plotted = new Set(quantities.map(({ name }) => name));
  const renderInterval = createIntervalRenderer(content);
  const isFlagged = (text: string, title: string): boolean =>
    title === "rhat" ? Number(text) > limits.rhat : title.startsWith("ess") && Number(text) < limits.ess;
  const createNameCell = (name: string): HTMLElement =>
    createElement(
      "td",
      {},
      plotted.has(name) ? createElement("button", { className: "link", onclick: () => showPlots(name) }, name) : name,
    );
  const body = createElement("tbody");
  const pager = new Pager<Row>(ROWS_PER_PAGE, (page) =>
    body.replaceChildren(
      ...page.map((row) => {
        const valueCells = row.slice(1).map((text, k) => createCell(text, isFlagged(text, heading[k + 1])));
        return createElement("tr", {}, createNameCell(row[0]), ...valueCells, renderInterval(row));
      }),
    ),
  );

  let rows = content.rows;
  const filter = createNameFilter(
    () => rows,
    ([name]) => name,
    (matching) => pager.showPage(matching),
  );
  const sortBy = (column: number): void => {
    // The first click brings the worst R-hat to the top; the first column restores the program's order.
    const previousOrder = headers[column].ariaSort ?? (heading[column] === "rhat" ? "ascending" : "descending");
    const sign = previousOrder === "ascending" ? -1 : 1;
    headers.forEach(
      (header, k) => (header.ariaSort = k !== column || k === 0 ? null : sign > 0 ? "ascending" : "descending"),
    );
    const getSortKey = (row: Row): number =>
      Number.isNaN(Number(row[column])) ? Infinity : sign * Number(row[column]);
    rows = column === 0 ? content.rows : content.rows.toSorted((a, b) => getSortKey(a) - getSortKey(b) || 0);
    filter.dispatchEvent(new Event("input"));
  };
  const headers = heading.map((title, k) =>
    createElement("th", {}, createElement("button", { onclick: () => sortBy(k) }, title)),
  );
  pager.showPage(rows);
  return createSection(
    "Summary",
    createNote(
      "Click a heading to sort by it, or a name for its plots. The bars show the outer quantiles and the mean of a variable's elements, on one scale.",
      leftOut.length > 0 && ` Left out as too large, unless asked for by name: ${formatList(leftOut, Infinity)}.`,
    ),
    createDiv("toolbar", filter, pager.controls),
    createDiv(
      "scroll",
      createElement(
        "table",
        {},
        createElement("thead", {}, createElement("tr", {}, ...headers, createElement("th"))),
        body,
      ),
    ),
  );
}
