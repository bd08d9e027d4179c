// Finds a root or a maximum of one signal, given a bracket.

import { GaussianFit } from "./gaussian.js";

/** The signals at one abscissa, by column. A signal that was not computed there is NaN, or past the end. */
export interface Trace {
  readonly x: number;
  readonly values: readonly number[];
}

export type TraceFunction = (x: number) => Trace;
export type SignalFunction = (trace: Trace) => number;

/** A smooth local structure of the integrand, such as a peak or a sigmoid, and its approximate scale. */
export interface Feature {
  readonly center: number;
  readonly width: number;
}

const MAX_ROOT_ITERATIONS = 250;
const MAX_MAXIMUM_ITERATIONS = 100;

/** Returns the geometric mean if `a` and `b` differ by a large ratio, and otherwise the arithmetic mean. */
function bisectInterval(a: number, b: number): number {
  const isGeometric = Math.sign(a) * Math.sign(b) > 0 && (b / a > 1e3 || a / b > 1e3);
  return isGeometric ? Math.sign(a) * Math.sqrt(Math.abs(a)) * Math.sqrt(Math.abs(b)) : 0.5 * a + 0.5 * b;
}

/**
 * Narrows a bracket in which `getSignal` is negative at exactly one end, by the secant method safeguarded with
 * bisection. It stops when the ends are adjacent doubles, are within `resolution`, or differ in the signal by at most
 * `signalTolerance`. Returns undefined if the signal is NaN inside.
 */
export function narrowRootBracket(
  traceAt: TraceFunction,
  getSignal: SignalFunction,
  [low, high]: readonly [Trace, Trace],
  resolution: number,
  signalTolerance: number,
): [Trace, Trace] | undefined {
  let [previous, latest] = [low, high];
  let checkpointWidth = high.x - low.x;
  for (let iteration = 1; iteration <= MAX_ROOT_ITERATIONS; iteration++) {
    const width = high.x - low.x;
    const middle = bisectInterval(low.x, high.x);
    if (width <= resolution || middle <= low.x || middle >= high.x) break;
    if (Math.abs(getSignal(high) - getSignal(low)) <= signalTolerance) break;
    const slope = (getSignal(latest) - getSignal(previous)) / (latest.x - previous.x);
    const nearest = Math.abs(getSignal(latest)) <= Math.abs(getSignal(previous)) ? latest : previous;
    let x = nearest.x - getSignal(nearest) / slope;
    // A step of at least the tolerance crosses the root, which moves the far end of the bracket.
    const minStep = Math.max(
      0.6 * Number.EPSILON * Math.abs(x),
      0.5 * resolution,
      (0.5 * signalTolerance) / Math.abs(slope),
    );
    if (Math.abs(x - low.x) < minStep) x = low.x + minStep;
    else if (Math.abs(x - high.x) < minStep) x = high.x - minStep;
    const isStalled = iteration % 4 === 0 && width > 0.5 * checkpointWidth;
    if (iteration % 4 === 0) checkpointWidth = width;
    [previous, latest] = [latest, traceAt(!isStalled && x > low.x && x < high.x ? x : middle)];
    if (Number.isNaN(getSignal(latest))) return undefined;
    if (getSignal(latest) < 0 === getSignal(low) < 0) low = latest;
    else high = latest;
  }
  return [low, high];
}

const [xs, heights] = [new Float64Array(3), new Float64Array(3)];

/** Returns the parabola through three traces, if it is concave. */
export function fitParabola(getSignal: SignalFunction, traces: readonly Trace[]): GaussianFit | undefined {
  for (let j = 0; j < 3; j++) {
    xs[j] = traces[j].x;
    heights[j] = getSignal(traces[j]);
  }
  const parabola = new GaussianFit();
  return parabola.fitPoints(xs, heights, 1) ? parabola : undefined;
}

/**
 * Locates a maximum of `getSignal`, given three traces of which the middle is highest, by parabolic interpolation
 * safeguarded with bisection. `getScale` gives the change in the signal that is significant at a given height, and the
 * search stops where it is not positive. Returns the highest trace, and the distance over which that change occurs.
 */
export function locateMaximum(
  traceAt: TraceFunction,
  getSignal: SignalFunction,
  [low, best, high]: readonly Trace[],
  getScale: (height: number) => number,
): { trace: Trace; width: number } {
  let width = high.x - low.x;
  for (let iteration = 1; iteration <= MAX_MAXIMUM_ITERATIONS; iteration++) {
    const height = getSignal(best);
    const scale = getScale(height);
    if (!(scale > 0)) return { trace: best, width: 0 };
    const parabola = fitParabola(getSignal, [low, best, high]);
    width = parabola ? parabola.width * Math.sqrt(scale) : high.x - low.x;
    const [isLowNear, isHighNear] = [low, high].map((end) => height - getSignal(end) <= 0.25 * scale);
    const vertex = parabola?.center ?? NaN;
    const isAtVertex = Math.abs(vertex - best.x) <= 0.25 * width;
    if (isLowNear && isHighNear && (isAtVertex || !parabola)) break;
    const far = isLowNear === isHighNear ? (best.x - low.x > high.x - best.x ? low : high) : isLowNear ? high : low;
    let x = isAtVertex ? best.x + Math.sign(far.x - best.x) * 0.5 * width : vertex;
    if (iteration % 3 === 0 || !(x > low.x && x < high.x)) x = bisectInterval(best.x, far.x);
    if (x === best.x || x === low.x || x === high.x) break;
    const trial = traceAt(x);
    const trialHeight = getSignal(trial);
    // A fourth point on the parabola, at its vertex, shows that the signal is quadratic here.
    if (x === vertex && Math.abs(trialHeight - parabola!.logHeight) < 0.01 * getScale(trialHeight))
      return { trace: trial, width: parabola!.width * Math.sqrt(getScale(trialHeight)) };
    if (trialHeight > height) [low, best, high] = x < best.x ? [low, trial, best] : [best, trial, high];
    else if (x < best.x) low = trial;
    else high = trial;
  }
  return { trace: best, width };
}
