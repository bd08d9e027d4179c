import type { ModuleSource } from "../../runtime/define-program.js";

/** A page has no use for a module's source. A minifier drops a call of an empty function, with its argument. */
export function embedSource(source: ModuleSource): void;
export function embedSource(): void {}
