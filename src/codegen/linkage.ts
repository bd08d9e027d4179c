// What the two back ends must agree on: which procedures exist, how callbacks are numbered, and what entries capture.
import type { Node } from "../ir/node.js";
import { Schedule } from "../ir/analysis/schedule.js";
import { isCallback, isNode, resolveCallback, findReachableProcedures, walkStatements } from "../ir/statement.js";
import type { AnyEntryName } from "../abi/entries.js";
import type { Argument, Block, Call, Literal, Module, Procedure } from "../ir/statement.js";

export interface Linkage {
  readonly procedures: readonly Procedure[];
  readonly callbacks: readonly Procedure[];
  readonly captured: ReadonlyMap<AnyEntryName, readonly Node[]>;
  readonly isReadable?: boolean;
  getSchedule(body: Block): Schedule;
}

export function linkModule({ bind, entries, isReadable }: Module): Linkage {
  const schedules = new Map<Block, Schedule>();
  const getSchedule = (body: Block): Schedule =>
    schedules.getOrInsertComputed(body, () => new Schedule(body, undefined, !isReadable));
  const roots = [bind, ...[...entries.values()].flatMap(({ setup, procedure }) => [setup, procedure.body])];
  const procedures = findReachableProcedures(roots);
  const callbacks = new Set<Procedure>();
  for (const body of [...roots, ...procedures.map((procedure) => procedure.body)])
    walkStatements(body, (s) => {
      for (const { procedure, reverse } of s.op === "call" ? s.args.filter(isCallback).map(resolveCallback) : []) {
        callbacks.add(procedure);
        if (reverse) callbacks.add(reverse);
      }
    });
  const getCaptured = ({ body, parameters }: Procedure): Node[] =>
    getSchedule(body).captured.filter((node) => !parameters.includes(node));
  const captured = new Map(Array.from(entries, ([name, { procedure }]) => [name, getCaptured(procedure)]));
  return { procedures, callbacks: [...callbacks], captured, isReadable, getSchedule };
}

/** Returns the arguments that a call passes, in order. A number is a callback index. */
export function getPassedArguments({ args }: Call, { callbacks }: Linkage): (Literal | number)[] {
  return args.flatMap((arg: Argument): (Literal | number)[] => {
    if (isNode(arg)) return [arg];
    if (arg.form === "region") return arg.isImplicit ? [] : [arg.pointer];
    if (arg.form === "literal") return [arg.literal];
    const { procedure, reverse } = resolveCallback(arg);
    return [callbacks.indexOf(procedure), reverse ? callbacks.indexOf(reverse) : -1];
  });
}
