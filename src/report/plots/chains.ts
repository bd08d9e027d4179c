// One quantity's chains, side by side.
import { areaY, line, lineY, plot, rect, rectY, ruleY, tickX } from "@observablehq/plot";
import { mean } from "../../posterior/statistics/moments.js";
import type { Quantity } from "../quantity.js";
import { computeTrimmedRange, estimateDensity, computeRankHistograms } from "./statistics.js";
import { sortFiniteValues } from "../../posterior/statistics/order-statistics.js";
import {
  AXIS_OPTIONS,
  computeAxisMargin,
  getChainColor,
  createPlotOptions,
  PRIMARY_COLOR,
  WARNING_COLOR,
  type PlotElement,
  type PlotSize,
} from "./theme.js";

const RANK_BIN_COUNT = 20;
const MAX_BAR_COUNT = 40;
const MAX_RANK_ROWS = 8;

export function renderTracePlot({ name, chains, thinning, divergences }: Quantity, size: PlotSize): PlotElement {
  const drawCount = Math.max(...chains.map((chain) => chain.length)) * thinning;
  return plot({
    ...createPlotOptions(size),
    ariaLabel: `Trace of ${name}`,
    marginLeft: computeAxisMargin(sortFiniteValues(chains.flat())),
    x: { ...AXIS_OPTIONS, domain: [0, drawCount], ticks: size.width / 100 },
    y: { ...AXIS_OPTIONS, ticks: 4, insetBottom: divergences.length > 0 ? 10 : 2, grid: true },
    marks: [
      ...chains.map((values, chain) =>
        lineY(values, {
          x: (_, k) => 1 + k * thinning,
          y: (value: number) => (Number.isFinite(value) ? value : NaN),
          stroke: getChainColor(chain),
          strokeWidth: 0.7,
          strokeOpacity: 0.75,
        }),
      ),
      tickX(divergences, { x: ([draw]) => draw + 1, stroke: WARNING_COLOR, insetTop: size.height - 37 }),
    ],
  });
}

/** A curve for each chain, or bars if the quantity takes a few integer values. */
export function renderDensityPlot({ name, chains }: Quantity, size: PlotSize): PlotElement {
  const sorted = sortFiniteValues(chains.flat());
  const [low, high] = computeTrimmedRange(sorted);
  const isDiscrete = high - low <= MAX_BAR_COUNT && sorted.every(Number.isInteger);
  const createBars = (values: readonly number[], chain: number): ReturnType<typeof rectY> => {
    const levels = [...new Set(values)].filter((level) => level >= low && level <= high);
    const createEdgeAccessor = (side: number) => (level: number) =>
      level - 0.4 + (0.8 * (chain + side)) / chains.length;
    const getFrequency = (level: number): number => values.filter((value) => value === level).length / values.length;
    return rectY(levels, {
      x1: createEdgeAccessor(0),
      x2: createEdgeAccessor(1),
      y1: 0,
      y2: getFrequency,
      fill: getChainColor(chain),
    });
  };
  const curves = isDiscrete ? [] : chains.map((values) => estimateDensity(values, [low, high]));
  return plot({
    ...createPlotOptions(size),
    ariaLabel: `Density of ${name}`,
    x: { ...AXIS_OPTIONS, ticks: isDiscrete && high - low < 5 ? [...new Set(sorted)] : size.width / 75 },
    y: { axis: null, zero: true },
    marks: [
      ...curves.map((curve, chain) =>
        areaY(curve, { x: "0", y1: 0, y2: "1", fill: getChainColor(chain), fillOpacity: 0.07 }),
      ),
      ...curves.map((curve, chain) => line(curve, { stroke: getChainColor(chain), strokeWidth: 1.4 })),
      ...(isDiscrete ? chains.map(createBars) : []),
      ruleY([0], { strokeOpacity: 0.4 }),
    ],
  });
}

/** A histogram of ranks for each chain, all flat if the chains have mixed. Past eight chains, they are lines. */
export function renderRankPlot({ name, chains }: Quantity, size: PlotSize): PlotElement {
  const histograms = computeRankHistograms(chains, RANK_BIN_COUNT);
  const rowHeight = Math.max(2, 1.1 * Math.max(...histograms.flat()));
  const isStacked = chains.length <= MAX_RANK_ROWS;
  const getBaseline = (chain: number): number => (isStacked ? (chains.length - 1 - chain) * rowHeight : 0);
  const createBinAccessor = (shift: number) => (_: unknown, bin: number) => (bin + shift) / RANK_BIN_COUNT;
  return plot({
    ...createPlotOptions(size),
    ariaLabel: `Ranks of ${name}`,
    marginLeft: 20,
    marginRight: 22,
    x: {
      ...AXIS_OPTIONS,
      domain: [0, 1],
      ticks: [0, 0.5, 1],
      tickFormat: (at: number) => ["lowest", "median", "highest"][2 * at],
    },
    y: { axis: null, domain: [0, getBaseline(0) + rowHeight] },
    marks: [
      ...histograms.map((bins, chain) =>
        isStacked
          ? rect(bins, {
              x1: createBinAccessor(0.04),
              x2: createBinAccessor(0.96),
              y1: getBaseline(chain),
              y2: (frequency: number) => getBaseline(chain) + frequency,
              fill: getChainColor(chain),
              fillOpacity: 0.85,
            })
          : lineY(bins, {
              x: createBinAccessor(0.5),
              y: (frequency: number) => frequency,
              stroke: getChainColor(chain),
              strokeWidth: 1,
              curve: "step",
            }),
      ),
      ruleY(new Set(histograms.map((_, chain) => getBaseline(chain) + 1)), {
        strokeDasharray: "2,2",
        strokeOpacity: 0.7,
      }),
    ],
  });
}

/** The spread of the energy, and of its change from one draw to the next. The second should be no narrower. */
export function renderEnergyPlot({ chains }: Quantity, size: PlotSize): PlotElement {
  const levels = chains.flatMap((values) => {
    const center = mean(values);
    return values.map((value) => value - center);
  });
  const changes = chains.flatMap((values) => values.slice(1).map((value, k) => value - values[k]));
  const range = computeTrimmedRange(sortFiniteValues([...levels, ...changes]));
  return plot({
    ...createPlotOptions(size),
    ariaLabel: "Energy",
    x: { ...AXIS_OPTIONS, ticks: 6 },
    y: { axis: null, zero: true },
    marks: [
      areaY(estimateDensity(levels, range), { x: "0", y: "1", fill: PRIMARY_COLOR, fillOpacity: 0.35 }),
      line(estimateDensity(changes, range), { strokeWidth: 1.4 }),
      ruleY([0], { strokeOpacity: 0.4 }),
    ],
  });
}
