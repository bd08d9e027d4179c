/**
 * The version of the contract between a compiled module and the runtime: everything in this directory, the exports of
 * `stants/library`, the members of `Heap` and `Host`, `ProgramDefinition`, and the constants in `support/numerics`.
 * Increment it when any of these changes. `defineProgram` throws for a module of any other version.
 *
 * A module must reach that check whatever its version. So the values that it imports by name, and the `abiVersion`
 * property of its definition, are never renamed, and it imports `stants/library` as a namespace.
 */
export const ABI_VERSION = 4;
