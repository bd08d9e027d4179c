// Schemas of plain data. The type checker keeps each equal to its type, and `shape` lets a test detect any change.

export interface Schema<T> {
  /** Never set: it only carries `T` to the type checker. */
  readonly type?: (value: T) => T;
  /** The field names and types, as text. */
  readonly shape: string;
  /** `dimension` is the model's number of unconstrained parameters. */
  matches(value: unknown, dimension: number): boolean;
}

export const defineSchema = <T>(shape: string, matches: Schema<T>["matches"]): Schema<T> => ({ shape, matches });

export const defineLiteral = <const T>(...literals: readonly T[]): Schema<T> =>
  defineSchema(literals.map(String).join(" | "), (value) => literals.includes(value as T));

export const defineArray = <T, List extends readonly T[] = T[]>(element: Schema<T>, length?: number): Schema<List> =>
  defineSchema(
    `(${element.shape})[${length ?? ""}]`,
    (value, dimension) =>
      Array.isArray(value) &&
      value.length === (length ?? value.length) &&
      value.every((item) => element.matches(item, dimension)),
  );

export const defineUnion = <T extends unknown[]>(...variants: { [K in keyof T]: Schema<T[K]> }): Schema<T[number]> =>
  defineSchema(variants.map(({ shape }) => shape).join(" | "), (value, dimension) =>
    variants.some((variant) => variant.matches(value, dimension)),
  );

/** An object with no other fields than these. */
export function defineObject<T>(fields: { [K in keyof Required<T>]: Schema<T[K]> }): Schema<T> {
  const entries = Object.entries(fields as Record<string, Schema<unknown>>);
  return defineSchema(
    `{ ${entries.map(([name, { shape }]) => `${name}: ${shape}`).join(", ")} }`,
    (value, dimension) =>
      typeof value === "object" &&
      value !== null &&
      Object.keys(value).every((name) => Object.hasOwn(fields, name)) &&
      entries.every(([name, field]) => field.matches((value as Record<string, unknown>)[name], dimension)),
  );
}

export const BOOLEAN = defineLiteral(true, false);
export const STRING = defineSchema<string>("string", (value) => typeof value === "string");
export const INTEGER = defineSchema<number>("integer", Number.isInteger);
export const COUNT = defineSchema<number>("count", (value) => Number.isInteger(value) && (value as number) >= 0);
export const FINITE = defineSchema<number>("finite", Number.isFinite);
/** The infinities are allowed, and NaN is not. */
export const NUMBER = defineSchema<number>("number", (value) => typeof value === "number" && !Number.isNaN(value));
export const INTEGERS = defineSchema<Int32Array>("integers", (value) => value instanceof Int32Array);
export const REALS = defineSchema<Float64Array>(
  "reals",
  (value) => value instanceof Float64Array && !value.includes(NaN),
);
/** One real for each unconstrained parameter. */
export const VECTOR = defineSchema<Float64Array>(
  "vector",
  (value, dimension) => REALS.matches(value, dimension) && (value as Float64Array).length === dimension,
);
