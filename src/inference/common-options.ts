// The options that all algorithms share.
import type { Values } from "../runtime/model.js";
import { createIntegerType, createType, isObject, NON_NEGATIVE_NUMBER } from "../support/option-types.js";
import { defineOption, type InputOptions, type ResolvedOptions } from "../support/options.js";

const DEFAULT_INIT_RADIUS = 2;

const isValues = (value: unknown): boolean => isObject(value) && !ArrayBuffer.isView(value) && !Array.isArray(value);

export const RUN_OPTIONS = {
  /** The same seed gives the same result. The default is a random one. */
  seed: defineOption(createIntegerType(0, Number.MAX_SAFE_INTEGER), {
    createDefault: () => Math.floor(Math.random() * 2 ** 31),
    defaultText: "random",
    help: "the same seed gives the same result",
  }),
  /** Stops the run, whose promise then rejects with the signal's reason. */
  signal: defineOption(createType<AbortSignal>("an AbortSignal", (value) => isObject(value) && "aborted" in value)),
};

export const INIT_OPTIONS = {
  /** Initial values of some or all parameters. A list has those of each chain, or of each of Pathfinder's paths. */
  init: defineOption(
    createType<Values | readonly Values[]>(
      "an object of values by name, or a list of such objects (a radius goes in initRadius)",
      (value) => (Array.isArray(value) ? value : [value]).every(isValues),
    ),
    {
      flag: { placeholder: "FILE|RADIUS", isRepeatable: true },
      defaultText: String(DEFAULT_INIT_RADIUS),
      help: "initial values, or the radius of random ones on the unconstrained scale",
    },
  ),
  /** Parameters without an initial value start within this distance of 0, on the unconstrained scale. */
  initRadius: defineOption(NON_NEGATIVE_NUMBER, { default: DEFAULT_INIT_RADIUS }),
};

export const START_OPTIONS = { ...RUN_OPTIONS, ...INIT_OPTIONS };

// A declaration file drops the doc comments of options that are spread from another file. So each algorithm's options
// type is also intersected with this one, which adds no option, for editors to show those comments.
export type StartOptions = InputOptions<typeof START_OPTIONS>;
export type RunSettings = ResolvedOptions<typeof RUN_OPTIONS>;
export type StartSettings = ResolvedOptions<typeof START_OPTIONS>;
