// The names by which the runtime and generated code refer to each other's procedures and values.

/** The procedures that a program's generated code exports, in both TypeScript and WebAssembly. */
export const ENTRY_NAMES = ["gradient", "logDensity", "constrain", "generate", "unconstrain"] as const;
export type EntryName = (typeof ENTRY_NAMES)[number];

/** The entries of a hierarchy form. */
export const HIERARCHY_ENTRY_NAMES = ["siteValues", "siteGradient", "priorGradient"] as const;
export type AnyEntryName = EntryName | (typeof HIERARCHY_ENTRY_NAMES)[number];

/** The data name under which an exposed function reads its arguments' sizes in turn. Stan reserves the suffix. */
export const SIZE_NAME = "size__";
