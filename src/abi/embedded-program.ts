/** The source of a program, as a compiled module or a built model carries it. */
export interface EmbeddedProgram {
  /** The text of each file by its path: the program first, then what it includes. */
  readonly sources: readonly (readonly [path: string, text: string])[];
  readonly includePaths: readonly string[];
  /** Whether `#include` searches only `includePaths`, and not the directory of the including file. */
  readonly includePathsOnly?: boolean;
}

/** The values of the data variables on which code is specialized, by name. */
export type SpecializedValues = Readonly<Record<string, number>>;

/** Code is specialized on those data variables of `controlNames` that are between 0 and `maxSpecializedValue`. */
export interface ControlVariables {
  readonly controlNames: readonly string[];
  readonly maxSpecializedValue: number;
}

export function selectSpecializedValues(
  { controlNames, maxSpecializedValue }: ControlVariables,
  data: Readonly<Record<string, unknown>>,
): SpecializedValues {
  const entries = controlNames.map((name) => [name, data[name] as number] as const);
  return Object.fromEntries(
    entries.filter(([, value]) => Number.isInteger(value) && value >= 0 && value <= maxSpecializedValue),
  );
}
