// How generated code describes a parameter's unconstrained coordinates to the runtime, which names them.

/**
 * In memory the last of `arrayDims` varies fastest, and within one array element the first of `elementDims` does.
 * `element` is absent for a real, and a list holds the shapes of a tuple's elements.
 */
export type UnconstrainedShape = readonly [
  arrayDims: readonly number[],
  elementDims: readonly number[],
  element?: "complex" | readonly UnconstrainedShape[],
];
