// Compiles a module's entries to WebAssembly.
import { findReachableProcedures, RARE_ENTRIES, type Module } from "../../ir/statement.js";
import type { Linkage } from "../linkage.js";
import { Assembler } from "./assembler.js";
import { linkSolvers } from "./linked-solvers.js";
import { defineProcedure } from "./procedure.js";
import { defineSumReals } from "./sum-reals.js";
import { encodeWasmText } from "./text-encoding.js";

/** Returns the encoded module, or undefined for a program too large for WebAssembly, which then runs as JavaScript. */
export function emitWasm({ entries }: Module, linkage: Linkage): string | undefined {
  const assembler = new Assembler();
  const compiled = [...entries].filter(([name]) => !RARE_ENTRIES.has(name));
  for (const [name, { procedure }] of compiled)
    assembler.exportFunction(name, defineProcedure(assembler, linkage, procedure, linkage.captured.get(name)));
  for (const procedure of findReachableProcedures(compiled.map(([, { procedure }]) => procedure.body))) {
    const callbackIndex = linkage.callbacks.indexOf(procedure);
    if (callbackIndex >= 0)
      assembler.exportFunction(String(callbackIndex), defineProcedure(assembler, linkage, procedure));
  }
  linkSolvers(
    assembler,
    linkage,
    compiled.map(([, { procedure }]) => procedure.body),
  );
  assembler.exportFunction("sumReals", defineSumReals(assembler));
  const bytes = assembler.assemble();
  return bytes && encodeWasmText(bytes);
}
