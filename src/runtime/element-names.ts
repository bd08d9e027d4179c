// The type of the names that select a container's draws in a fit.

type Join<Indices, Separator extends string> = Indices extends [number, ...infer Rest extends [number, ...number[]]]
  ? `${number}${Separator}${Join<Rest, Separator>}`
  : `${number}`;

/**
 * A variable's name, and its elements' names in CSV and display notation. `Indices` is `string` for a tuple or a
 * complex value.
 */
export type ElementNames<Name extends string, Indices extends number[] | string> =
  | Name
  | (Indices extends string
      ? `${Name}${"." | ":" | "["}${string}`
      : `${Name}.${Join<Indices, ".">}` | `${Name}[${Join<Indices, ",">}]`);
