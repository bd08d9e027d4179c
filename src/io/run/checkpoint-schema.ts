// The fields of a checkpoint. A change to the sampler's state is a type error here until the schema follows it, and
// then fails test/sampler/checkpoint.test.ts until CHECKPOINT_REVISION is raised.
import type { AdaptationState } from "../../inference/mcmc/adaptation.js";
import type { WarmupDraw } from "../../inference/mcmc/adaptation/draw-window.js";
import type { FisherState } from "../../inference/mcmc/adaptation/fisher-adaptation.js";
import type { StanState } from "../../inference/mcmc/adaptation/stan-adaptation.js";
import type { FixedTuningState, WarmupState } from "../../inference/mcmc/adaptation/warmup.js";
import type { Checkpoint } from "../../inference/mcmc/chain-output.js";
import type { Metric } from "../../inference/mcmc/metric.js";
import type { ConditionalSpec } from "../../inference/mcmc/reparameterization/conditional/conditional-map.js";
import type { TapeProgram } from "../../inference/mcmc/reparameterization/conditional/tape.js";
import type { MarginalSpec } from "../../inference/mcmc/reparameterization/marginal/marginal-map.js";
import type {
  ModelTuning,
  ReparameterizationState,
} from "../../inference/mcmc/reparameterization/reparameterization.js";
import type { FittedMap } from "../../inference/mcmc/reparameterization/select-maps.js";
import type { TriangularSpec } from "../../inference/mcmc/reparameterization/triangular/triangular-map.js";
import type { KernelState } from "../../inference/mcmc/transition-kernel.js";
import type {
  AlternativeMode,
  ChainStatistics,
  ModeSearchReport,
  ReparameterizedVariable,
  TrajectoryTuning,
} from "../../posterior/draws/chain-statistics.js";
import type { FailureCount } from "../../posterior/draws/failure-counter.js";
import {
  BOOLEAN,
  COUNT,
  defineArray,
  defineLiteral,
  defineObject,
  defineSchema,
  defineUnion,
  FINITE,
  INTEGER,
  INTEGERS,
  NUMBER,
  REALS,
  STRING,
  VECTOR,
} from "./schema.js";

/** Raise this when a change to the sampler alters the fields of a checkpoint, or their meaning. */
export const CHECKPOINT_REVISION = 9;

/** The start of a file, as it was when the checkpoint was taken. */
export interface FilePrefix {
  readonly byteCount: number;
  /** CRC-32. */
  readonly checksum: number;
}

export interface SavedChain<State extends AdaptationState = AdaptationState> {
  readonly revision: number;
  readonly seed: number;
  readonly checkpoint: Checkpoint<State>;
  readonly csv: FilePrefix;
  readonly positions: FilePrefix;
  readonly dynamics: FilePrefix;
}

const METRIC = defineObject<Metric>({
  kind: defineLiteral("diagonal", "low-rank", "dense"),
  scales: VECTOR,
  packedCholesky: REALS,
  directions: defineArray(VECTOR),
  variances: REALS,
  stepSizeRatio: FINITE,
});

const WARMUP_DRAW = defineObject<WarmupDraw>({
  iteration: COUNT,
  logDensity: NUMBER,
  position: VECTOR,
  gradient: VECTOR,
});

const TRAJECTORY = defineUnion(
  defineObject<TrajectoryTuning>({ energyTolerance: FINITE, minTreedepth: COUNT, stepMultiplier: COUNT }),
  defineLiteral(undefined),
);

const ADAPTATION_FIELDS = {
  iteration: COUNT,
  length: COUNT,
  stepSize: FINITE,
  maxDepth: COUNT,
  trajectory: TRAJECTORY,
};

const FISHER_STATE = defineObject<FisherState>({
  ...ADAPTATION_FIELDS,
  method: defineLiteral("fisher"),
  window: defineObject({
    draws: defineArray(WARMUP_DRAW),
    stride: COUNT,
  }),
  terminalWindowStart: COUNT,
  nextMetricUpdate: NUMBER,
  predictedSpeedup: NUMBER,
  minPenalizedStepSize: NUMBER,
  fisherDivergence: defineUnion(NUMBER, defineLiteral(undefined)),
  boundaryHitCount: COUNT,
  stepsSinceUpdate: COUNT,
  iterationsSinceUpdate: COUNT,
  totalStepCount: COUNT,
  stepSizeUpdateCount: COUNT,
});

const STAN_STATE = defineObject<StanState>({
  ...ADAPTATION_FIELDS,
  method: defineLiteral("stan"),
  windowBounds: defineArray(COUNT),
  dualAveraging: defineObject({
    count: COUNT,
    meanAcceptanceError: FINITE,
    meanLogStepSize: FINITE,
    shrinkageTarget: FINITE,
  }),
  moments: defineObject({
    count: COUNT,
    isDense: BOOLEAN,
    means: VECTOR,
    deviations: VECTOR,
    products: defineArray(VECTOR),
  }),
});

const FIXED_TUNING_STATE = defineObject<FixedTuningState>({
  ...ADAPTATION_FIELDS,
  method: defineLiteral("none"),
});

const FAILURE_COUNTS = defineArray<FailureCount, readonly FailureCount[]>(
  defineObject({ reason: STRING, place: defineUnion(STRING, defineLiteral(undefined)), example: STRING, count: COUNT }),
);

const MODE_SEARCH = defineObject<ModeSearchReport>({
  modeCount: COUNT,
  convergedRunCount: COUNT,
  bestModeRunCount: COUNT,
  alternativeModes: defineArray<AlternativeMode, readonly AlternativeMode[]>(
    defineObject({ variable: STRING, lower: FINITE, upper: FINITE, logMassRatio: FINITE }),
  ),
});

const REPARAMETERIZED = defineArray<ReparameterizedVariable, readonly ReparameterizedVariable[]>(
  defineObject({
    variable: STRING,
    kind: defineLiteral("conditional", "marginal"),
    hyperparameters: defineArray<string, readonly string[]>(STRING),
  }),
);

const CONDITIONAL_SPEC = defineObject<ConditionalSpec>({
  coordinates: INTEGERS,
  probes: defineArray<Int32Array, readonly Int32Array[]>(INTEGERS),
  program: defineObject<TapeProgram>({
    inputCount: COUNT,
    initialValues: REALS,
    instructions: INTEGERS,
    coefficients: REALS,
    weights: REALS,
  }),
  forwardLength: COUNT,
  latentSlot: COUNT,
  standardizedSlot: COUNT,
});

const TRIANGULAR_SPEC = defineObject<TriangularSpec>({
  parent: COUNT,
  shear: FINITE,
  center: FINITE,
  width: FINITE,
  knots: REALS,
  children: INTEGERS,
  coefficients: defineArray<Float64Array, readonly Float64Array[]>(REALS),
});

const MARGINAL_SPEC = defineObject<MarginalSpec>({
  coordinates: INTEGERS,
  shapes: INTEGERS,
  centers: REALS,
  widths: REALS,
  leftSlopes: REALS,
  rightSlopes: REALS,
});

const REPARAMETERIZATION_STATE = defineObject<ReparameterizationState>({
  fittedMaps: defineArray<FittedMap, readonly FittedMap[]>(
    defineUnion(
      defineObject<FittedMap & { kind: "conditional" }>({
        kind: defineLiteral("conditional"),
        spec: CONDITIONAL_SPEC,
        variables: REPARAMETERIZED,
      }),
      defineObject<FittedMap & { kind: "triangular" }>({
        kind: defineLiteral("triangular"),
        spec: TRIANGULAR_SPEC,
        variables: REPARAMETERIZED,
      }),
      defineObject<FittedMap & { kind: "marginal" }>({
        kind: defineLiteral("marginal"),
        spec: MARGINAL_SPEC,
        variables: REPARAMETERIZED,
      }),
    ),
  ),
  nextFitIteration: FINITE,
  modelDraws: defineArray<WarmupDraw, readonly WarmupDraw[]>(WARMUP_DRAW),
  modelTuning: defineUnion(
    defineObject<ModelTuning>({ scales: VECTOR, stepSizeRatio: FINITE, meanLogJacobian: FINITE }),
    defineLiteral(undefined),
  ),
});

const CHAIN_REPORT = defineObject<ChainStatistics>({
  chain: COUNT,
  gradientEvaluations: COUNT,
  warmupIterations: COUNT,
  stepSize: FINITE,
  metric: defineLiteral("diagonal", "low-rank", "dense", "unit"),
  rank: COUNT,
  inverseMetric: defineSchema("undefined", (value) => value === undefined),
  correlations: defineSchema("undefined", (value) => value === undefined),
  trajectory: TRAJECTORY,
  warmupSeconds: FINITE,
  samplingSeconds: FINITE,
  warmupRejections: FAILURE_COUNTS,
  samplingRejections: FAILURE_COUNTS,
  generatedFailures: FAILURE_COUNTS,
  modeSearch: defineUnion(MODE_SEARCH, defineLiteral(undefined)),
  reparameterized: defineUnion(REPARAMETERIZED, defineLiteral(undefined)),
});

export const CHECKPOINT_SCHEMA = defineObject<Checkpoint<WarmupState>>({
  iteration: COUNT,
  kernel: defineObject<KernelState>({ position: VECTOR, rng: defineArray(INTEGER, 4), metric: METRIC }),
  adaptation: defineUnion(FISHER_STATE, STAN_STATE, FIXED_TUNING_STATE),
  reparameterization: defineUnion(REPARAMETERIZATION_STATE, defineLiteral(undefined)),
  statistics: CHAIN_REPORT,
});

const FILE_PREFIX = defineObject<FilePrefix>({ byteCount: COUNT, checksum: COUNT });

export const SAVED_CHAIN_SCHEMA = defineObject<SavedChain<WarmupState>>({
  revision: COUNT,
  seed: INTEGER,
  checkpoint: CHECKPOINT_SCHEMA,
  csv: FILE_PREFIX,
  positions: FILE_PREFIX,
  dynamics: FILE_PREFIX,
});
