// Trace, density and rank plots, a few quantities at a time.
import { MAX_PLOTTED_QUANTITIES, type ReportContent } from "../content.js";
import { getChainColor, renderDensityPlot, renderRankPlot, renderTracePlot, WARNING_COLOR } from "../plots/index.js";
import type { Quantity } from "../quantity.js";
import {
  createDiv,
  createElement,
  createLegendItem,
  createNameFilter,
  createNote,
  Pager,
  createSection,
  formatInteger,
} from "./dom.js";

const QUANTITIES_PER_PAGE = 6;
const MAX_LEGEND_ITEMS = 8;
const PLOT_HEIGHT = 130;

export function renderChainSection({ quantities, rows, heading, chainNumbers }: ReportContent): {
  view: HTMLElement;
  reveal(name: string): void;
} {
  const rowsByName = new Map(rows.map((row) => [row[0], row]));
  const renderPanel = (quantity: Quantity): HTMLElement => {
    const getStatistic = (title: string): string | undefined => rowsByName.get(quantity.name)?.[heading.indexOf(title)];
    const statistics =
      getStatistic("rhat") &&
      `R-hat ${getStatistic("rhat")} · effective size ${getStatistic("ess_bulk")} (bulk), ${getStatistic("ess_tail")} (tail)`;
    return createDiv(
      "quantity",
      createElement("h3", {}, quantity.name, createElement("small", {}, statistics)),
      createDiv(
        "panels",
        renderTracePlot(quantity, { width: 520, height: PLOT_HEIGHT }),
        renderDensityPlot(quantity, { width: 270, height: PLOT_HEIGHT }),
        renderRankPlot(quantity, { width: 230, height: PLOT_HEIGHT }),
      ),
    );
  };
  const list = createDiv("quantities");
  const pager = new Pager<Quantity>(QUANTITIES_PER_PAGE, (page) => list.replaceChildren(...page.map(renderPanel)));
  const filter = createNameFilter(
    () => quantities,
    ({ name }) => name,
    (matching) => pager.showPage(matching),
  );
  pager.showPage(quantities);

  const [{ thinning, divergences }] = quantities;
  const legendItems =
    chainNumbers.length > MAX_LEGEND_ITEMS
      ? []
      : chainNumbers.map((number, k) => createLegendItem(getChainColor(k), `chain ${number}`));
  const view = createSection(
    "Chains",
    createNote(
      "Trace, density and ranks. Chains that have mixed overlap in the first two, and have flat ranks.",
      thinning > 1 && ` The plots show one draw in ${thinning}.`,
      rows.length > MAX_PLOTTED_QUANTITIES &&
        ` ${quantities.length} of the ${formatInteger(rows.length)} quantities have plots, any flagged ones first; for others, name them with --variable.`,
    ),
    createDiv(
      "toolbar",
      filter,
      createDiv("keys", ...legendItems, divergences.length > 0 && createLegendItem(WARNING_COLOR, "divergence")),
      pager.controls,
    ),
    list,
  );
  const reveal = (name: string): void => {
    const index = quantities.findIndex((quantity) => quantity.name === name);
    filter.value = "";
    pager.showPage(quantities, index);
    const panel = list.children[index % QUANTITIES_PER_PAGE];
    panel.classList.add("revealed");
    panel.scrollIntoView({ block: "center" });
  };
  return { view, reveal };
}
