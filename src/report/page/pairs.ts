// A triangle of pair plots, whose quantities the reader can change.
import { toColumnName, getVariableName } from "../../runtime/column-names.js";
import type { ReportContent } from "../content.js";
import { hasLogScale, renderPairPlot, PRIMARY_COLOR, WARNING_COLOR } from "../plots/index.js";
import type { Quantity } from "../quantity.js";
import { createDiv, createElement, createLegendItem, createNote, createSection } from "./dom.js";

const MAX_PAIRED_QUANTITIES = 4;

/** Selects the quantities that the sampler's warnings name, then one from each variable. */
function selectInitialQuantities({ quantities, warnings, rows }: ReportContent): Quantity[] {
  const named = warnings
    .filter(({ code }) => ["divergences", "tree-depth", "e-bfmi", "modes"].includes(code))
    .flatMap(({ variables = [] }) => variables);
  const byName = new Map(quantities.map((quantity) => [quantity.name, quantity]));
  const orderedNames = rows.map(([name]) => name).filter((name) => byName.has(name) && name !== "lp__");
  const variables = orderedNames.map((name) => getVariableName(toColumnName(name)));
  const firstElements = orderedNames
    .filter((_, k) => variables.indexOf(variables[k]) === k)
    .slice(0, MAX_PAIRED_QUANTITIES - 1);
  const names = new Set([...named, ...firstElements, ...orderedNames, "lp__"]);
  return [...names].flatMap((name) => byName.get(name) ?? []).slice(0, MAX_PAIRED_QUANTITIES);
}

export function renderPairsSection(content: ReportContent): HTMLElement {
  const { quantities } = content;
  const selected = selectInitialQuantities(content);
  const grid = createDiv("pairs");
  const createLabel = (quantity: Quantity, className: string): HTMLElement =>
    createDiv(className, quantity.name, hasLogScale(quantity) && createElement("small", {}, "log scale"));
  const renderGrid = (): void => {
    const columns = selected.slice(0, -1);
    const rows = selected
      .slice(1)
      .flatMap((y, row) => [
        createLabel(y, "side"),
        ...columns.map((x, column) =>
          column <= row ? renderPairPlot(x, y, { width: 320, height: 230 }) : createDiv(""),
        ),
      ]);
    grid.style.gridTemplateColumns = `auto repeat(${columns.length}, minmax(0, 320px))`;
    grid.replaceChildren(...rows, createDiv(""), ...columns.map((x) => createLabel(x, "foot")));
  };
  const selectors = selected.map((current, k) => {
    const options = quantities.map((quantity) =>
      createElement("option", { selected: quantity === current }, quantity.name),
    );
    const select = createElement("select", { ariaLabel: `Quantity ${k + 1}` }, ...options);
    select.onchange = () => {
      selected[k] = quantities[select.selectedIndex];
      renderGrid();
    };
    return select;
  });
  renderGrid();
  const hasDivergences = quantities[0].divergences.length > 0;
  return createSection(
    "Pairs",
    createNote(
      "A ridge means that the data barely tell two quantities apart.",
      hasDivergences && " Divergences gather where the sampler cannot go, as in the neck of a funnel.",
    ),
    createDiv(
      "toolbar",
      ...selectors,
      hasDivergences &&
        createDiv("keys", createLegendItem(PRIMARY_COLOR, "draw"), createLegendItem(WARNING_COLOR, "divergence")),
    ),
    grid,
  );
}
