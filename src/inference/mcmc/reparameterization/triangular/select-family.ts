// Selects a parent and its children, if their dependence is significantly non-linear and a map is predicted to save time.
import { dot, norm } from "../../../../math/linalg/vector.js";
import type { Objective } from "../../../../math/optimize/optimizer.js";
import { sum } from "../../../../posterior/statistics/moments.js";
import type { DrawAnalysis, StandardizedSample } from "../standardized-sample.js";
import { createFamily, type FamilyLayout } from "./family.js";
import { screenChildren, type ScreenedChild } from "./screen-children.js";
import { selectForm } from "./select-form.js";
import { traceRidge } from "./trace-ridge.js";
import { getTriangularCost, type TriangularSpec } from "./triangular-map.js";

/** A coordinate with a smaller Fisher divergence from a normal is nearly independent of all others. */
const MIN_FAMILY_DIVERGENCE = 0.15;
/** Below this, a parent's dependence on the others is mostly linear, as in a regression, and the metric removes it. */
const MIN_NONLINEAR_FRACTION = 0.25;
/** Only the coordinates with the greatest divergence are tried as parents, so the time is linear in the dimension. */
const MAX_PARENT_COUNT = 6;
/** The threshold of `SelectedForm.significance`. Testing d coordinates adds 2 log(d). */
const MIN_FORM_SIGNIFICANCE = 10;
const MIN_FAMILY_LOG_SPEEDUP = 0.2;
/** A parent and child that are correlated by more than this are also tried with a shear. */
const MIN_SHEAR_CORRELATION = 0.5;
// Layouts are fitted in order of their evidence. No further layout is fitted once their operations exceed those of this many steps for each draw, or the minimum.
const BUDGET_STEPS_PER_DRAW = 8;
const MIN_BUDGET = 1e7;

/** `selectForm` takes about 20 Gauss-Newton steps, each with a Gram matrix of about 6 coefficients for each child. */
function estimateFitCost({ children }: FamilyLayout, drawCount: number): number {
  const size = 6 * children.length;
  return 20 * drawCount * size * (4 * size + 200);
}

const sumStatistics = (screened: readonly ScreenedChild[]): number => sum(screened.map(({ statistic }) => statistic));

function listLayouts(parent: StandardizedSample, screened: readonly ScreenedChild[]): FamilyLayout[] {
  if (screened.length === 0) return [];
  const children = screened.map(({ sample: { coordinate }, isCurved }) => ({ coordinate, isCurved }));
  const layout = { parent: parent.coordinate, children, shear: 0 };
  // A ridge that turns through a right angle, as where a sum of two positive parameters is known, is a function of
  // neither coordinate. It is one of their sum or difference, with each in units of its conditional scale.
  const child = screened[0].sample;
  const correlation = dot(parent.positions, child.positions) / parent.positions.length;
  if (!children[0].isCurved || Math.abs(correlation) < MIN_SHEAR_CORRELATION) return [layout];
  const scaleRatio = (norm(child.gradients) * parent.width) / (norm(parent.gradients) * child.width);
  return [layout, { ...layout, shear: Math.sign(correlation) * scaleRatio }];
}

/**
 * `analysis` and `computeGradient` are in the map's output coordinates. `stepCost` is the operation count of a step
 * without the map.
 */
export function fitTriangularSpec(
  analysis: DrawAnalysis,
  stepCost: number,
  computeGradient: Objective,
): TriangularSpec | undefined {
  const { draws } = analysis;
  const samples = analysis.samples.filter(({ divergence }) => divergence > MIN_FAMILY_DIVERGENCE);
  const parents = samples
    .filter(({ nonlinearFraction }) => nonlinearFraction > MIN_NONLINEAR_FRACTION)
    .slice(0, MAX_PARENT_COUNT);
  const layouts = parents
    .map((parent) => ({ parent, screened: screenChildren(parent, samples) }))
    .sort((a, b) => sumStatistics(b.screened) - sumStatistics(a.screened))
    .flatMap(({ parent, screened }) => listLayouts(parent, screened));
  let best: { layout: FamilyLayout; spec: TriangularSpec; score: number } | undefined;
  let budget = Math.max(MIN_BUDGET, BUDGET_STEPS_PER_DRAW * draws.length * stepCost);
  for (const layout of layouts) {
    if (budget < 0) break;
    budget -= estimateFitCost(layout, draws.length);
    const form = selectForm(createFamily(draws, layout));
    if (!form || !(form.significance > MIN_FORM_SIGNIFICANCE + 2 * Math.log(samples.length))) continue;
    const logSpeedup = form.gain - Math.log1p(getTriangularCost(layout.children.length) / stepCost);
    // Layouts of one ridge have different linear baselines, so what remains counts too.
    const score = logSpeedup - form.logScaleRatio;
    if (logSpeedup > MIN_FAMILY_LOG_SPEEDUP && score > (best?.score ?? -Infinity))
      best = { layout, spec: form.spec, score };
  }
  if (!best?.spec.knots.length) return best?.spec;
  const extendedDraws = [...draws, ...traceRidge(best.spec, draws, computeGradient)];
  return (selectForm(createFamily(extendedDraws, best.layout)) ?? best).spec;
}
