// Gives each Runge-Kutta or BDF solve a copy of its solver's loops that calls the system directly.
import { DIFFERENTIAL_METHODS, PRIMITIVES, type LinkedSolverFunction } from "../../abi/primitives.js";
import type { Node } from "../../ir/node.js";
import { findReachableProcedures, isCallback, resolveCallback, walkStatements } from "../../ir/statement.js";
import type { Block, Call, Procedure } from "../../ir/statement.js";
import type { Linkage } from "../linkage.js";
import type { Assembler } from "./assembler.js";
import { LIBRARY as BDF } from "./bdf.generated.js";
import { control, i32, type Bytes } from "./encoding.js";
import { linkFunction, type LinkedLibrary } from "./linked-functions.js";
import { defineProcedure } from "./procedure.js";
import { LIBRARY as RUNGE_KUTTA } from "./runge-kutta.generated.js";

const METHOD_INDEX = Object.keys(PRIMITIVES.solveDifferential.parameters).indexOf("method");

function selectLibrary({ callee, args }: Call): LinkedLibrary | undefined {
  if (callee.form !== "primitive" || !["solveDifferential", "solveRungeKutta"].includes(callee.name)) return undefined;
  const methodIndex = args[METHOD_INDEX] as Node;
  // A method that is selected at run time is Adams or BDF.
  const method = methodIndex.op === "constant" ? DIFFERENTIAL_METHODS[methodIndex.value] : "bdf";
  return { rk45: RUNGE_KUTTA, ckrk: RUNGE_KUTTA, adams: undefined, bdf: BDF, dae: BDF }[method];
}

/**
 * Whether the pullback leaves all that it reads unchanged, but for the adjoints of its input, output and parameters. It
 * does if it restores no overwritten value, and there is no temporary array, whose adjoints `forward` would clear.
 */
function isPullbackRepeatable(forward: Procedure, reverse: Procedure): boolean {
  let [allocationCount, hasOtherEffect] = [0, false];
  for (const procedure of [forward, reverse])
    walkStatements(procedure.body, (s) => {
      if (s.op === "allocate") allocationCount++;
      hasOtherEffect ||= s.op === "call" || (procedure === reverse && s.op === "write" && s.variable.space === "heap");
    });
  // The one allocation is the tape frame.
  return allocationCount === 1 && !hasOtherEffect;
}

/** `roots` are the bodies of the module's entries. */
export function linkSolvers(assembler: Assembler, linkage: Linkage, roots: readonly Block[]): void {
  const linkedSystems = new Set<Procedure>();
  const linkSolver = (call: Call, library: LinkedLibrary): void => {
    const { procedure, reverse } = resolveCallback(call.args.findLast(isCallback)!);
    if (linkedSystems.has(procedure)) return;
    linkedSystems.add(procedure);
    const key = String(linkage.callbacks.indexOf(procedure));
    const emitCall = (callee: Procedure): Bytes => control.pureCall(defineProcedure(assembler, linkage, callee));
    const imports = {
      isPullbackRepeatable: (): Bytes => i32.const(Number(isPullbackRepeatable(procedure, reverse!))),
      callForward: (): Bytes => [emitCall(procedure), procedure.result ? [] : i32.const(0)],
      // Runge-Kutta's `integrate` has no pullback, and BDF's system always has one.
      callReverse: (): Bytes => emitCall(reverse!),
    };
    const names: LinkedSolverFunction[] = reverse ? ["integrate", "backpropagate"] : ["integrate"];
    for (const name of names)
      assembler.exportFunction(`${key}.${name}`, linkFunction(assembler, { library, key, imports }, name));
  };
  for (const body of [...roots, ...findReachableProcedures(roots).map((procedure) => procedure.body)])
    walkStatements(body, (s) => {
      const library = s.op === "call" && selectLibrary(s);
      if (library) linkSolver(s, library);
    });
}
