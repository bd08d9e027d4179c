// Plots of draws, for any page. Each returns an SVG element.
export { renderDensityPlot, renderEnergyPlot, renderRankPlot, renderTracePlot } from "./chains.js";
export { hasLogScale, renderPairPlot } from "./pairs.js";
export { renderParetoPlot } from "./pareto.js";
export { getChainColor, PRIMARY_COLOR, WARNING_COLOR, type PlotElement, type PlotSize } from "./theme.js";
