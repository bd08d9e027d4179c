// How generated code describes an output variable to the runtime.

/** `element` is absent for an int or a real, and a list holds the shapes of a tuple's elements. */
export type OutputShape = readonly [dims: readonly number[], element?: "complex" | readonly OutputShape[]];
