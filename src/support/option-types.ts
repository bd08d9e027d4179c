// The value types of options: what each accepts, and how errors and help describe it.

export interface OptionType<T> {
  /** Completes the message "NAME must be ...". */
  readonly expected: string;
  /** How a command line writes a value: as a switch, or as text. Absent if only the library can take one. */
  readonly syntax?: "switch" | "text";
  /** The name of the value in the command's help. */
  readonly placeholder?: string;
  readonly choices?: readonly string[];
  accepts(value: unknown): value is T;
}

export const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

export const createType = <T>(expected: string, accepts: (value: unknown) => boolean): OptionType<T> => ({
  expected,
  accepts: accepts as OptionType<T>["accepts"],
});

export const createNumberType = (expected: string, isValid: (value: number) => boolean): OptionType<number> => ({
  ...createType(expected, (value) => Number.isFinite(value) && isValid(value as number)),
  syntax: "text",
  placeholder: "X",
});

export const createIntegerType = (min: number, max = 1e9): OptionType<number> => ({
  ...createNumberType(
    `an integer from ${min} to ${max}`,
    (value) => Number.isInteger(value) && value >= min && value <= max,
  ),
  placeholder: "N",
});

export const createChoiceType = <const T extends string>(placeholder: string, ...choices: T[]): OptionType<T> => ({
  ...createType(`${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`, (value) => choices.includes(value as T)),
  syntax: "text",
  placeholder,
  choices,
});

/** The values of `type`, and "auto". */
export const createAutoType = <T>(type: OptionType<T>): OptionType<T | "auto"> => ({
  ...type,
  ...createType(`${type.expected}, or auto`, (value) => value === "auto" || type.accepts(value)),
});

export const BOOLEAN: OptionType<boolean> = {
  ...createType("true or false", (value) => typeof value === "boolean"),
  syntax: "switch",
};
export const POSITIVE_NUMBER = createNumberType("a number above 0", (value) => value > 0);
export const NON_NEGATIVE_NUMBER = createNumberType("a number of at least 0", (value) => value >= 0);
export const POSITIVE_INTEGER = createIntegerType(1);
export const NON_NEGATIVE_INTEGER = createIntegerType(0);
