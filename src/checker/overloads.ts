// Overload resolution and argument promotion.
import type { Span } from "../parser/diagnostic.js";
import { throwDiagnostic } from "../parser/reporter.js";
import type { Context, UserFunction } from "./context.js";
import { getLibrarySignatures, isLibraryName } from "./library/index.js";
import {
  findBestSignatures,
  findNearestSignatures,
  formatSignature,
  formatTypeList,
  getTypes,
  type FormalParameter,
  type Signature,
} from "./signature.js";
import type { Call, Callee, Expression, Type } from "./typed-tree.js";
import { canPromote, formatType, getArrayRank, promoteExpression } from "./types.js";

export interface Overload extends Signature {
  readonly name: string;
  readonly user?: UserFunction;
}

export interface CheckedCall {
  readonly call: Call;
  readonly returnType: Type | undefined;
}

const libraryCache = new Map<string, readonly Overload[]>();

export function getLibraryOverloads(name: string, types: readonly Type[]): readonly Overload[] {
  if (!isLibraryName(name)) return [];
  const maxRank = types.reduce((rank, type) => Math.max(rank, getArrayRank(type)), 0);
  const key = `${name} ${maxRank}`;
  return libraryCache.getOrInsertComputed(key, () =>
    getLibrarySignatures(name, maxRank).map((signature) => ({ name, ...signature })),
  );
}

const getUserOverloads = (name: string, { functions }: Context): Overload[] =>
  (functions.get(name) ?? []).map((user) => ({ name, user, parameters: user.parameters, returnType: user.returnType }));

/** User overloads come first, so they win a tie with library overloads. */
export const getOverloads = (names: readonly string[], types: readonly Type[], context: Context): Overload[] => [
  ...names.flatMap((name) => getUserOverloads(name, context)),
  ...names
    .filter((name) => !context.functions.get(name)?.some((user) => user.replacesLibrary))
    .flatMap((name) => getLibraryOverloads(name, types)),
];

const formatOverloads = (overloads: readonly Overload[]): string =>
  overloads.map((overload) => `\n  ${formatSignature(overload.name, overload)}`).join("");

function describeFirstMismatch({ parameters }: Signature, types: readonly Type[], firstPosition: number): string {
  if (parameters.length !== types.length) {
    const count = parameters.length + firstPosition - 1;
    return `Give ${count} argument${count === 1 ? "" : "s"}, not ${types.length + firstPosition - 1}.`;
  }
  const index = parameters.findIndex(({ type }, i) => !canPromote(types[i], type));
  return `Make argument ${index + firstPosition} ${formatType(parameters[index].type)}, not ${formatType(types[index])}.`;
}

export interface CallSite {
  /** Describes the callee at the start of an error message. */
  readonly subject: string;
  readonly span: Span;
  /** The 1-based source position of the first argument to be matched. The default is 1. */
  readonly firstPosition?: number;
  readonly fix?: string;
}

/** The distinct user functions among `best`. More than one makes a call ambiguous. */
const getDistinctUserOverloads = <O extends Overload>(best: readonly O[]): O[] =>
  best.filter(({ user }, i) => user && best.findIndex((other) => other.user === user) === i);

/** Whether `chooseOverload` would succeed. */
export function hasUniqueOverload(candidates: readonly Overload[], types: readonly Type[]): boolean {
  const best = findBestSignatures(candidates, types);
  return best.length > 0 && getDistinctUserOverloads(best).length <= 1;
}

/** `candidates` must not be empty. */
export function chooseOverload<O extends Overload>(
  candidates: readonly O[],
  types: readonly Type[],
  site: CallSite,
): O {
  const { subject, span, firstPosition = 1 } = site;
  const best = findBestSignatures(candidates, types);
  if (best.length === 0) {
    const nearest = findNearestSignatures(candidates, types);
    const heading = candidates.length > nearest.length ? "The nearest signatures are" : "It takes";
    const message = `${subject} cannot take (${formatTypeList(types)}).\n${heading}:${formatOverloads(nearest)}`;
    throwDiagnostic(span, "no-overload", message, site.fix ?? describeFirstMismatch(nearest[0], types, firstPosition));
  }
  const userMatches = getDistinctUserOverloads(best);
  if (userMatches.length > 1) {
    const message = `${subject} is ambiguous for (${formatTypeList(types)}).\nThese match equally well:${formatOverloads(userMatches)}`;
    throwDiagnostic(
      span,
      "ambiguous-call",
      message,
      "Give arguments of exactly one signature's types, such as 1.0 for 1.",
    );
  }
  return best[0];
}

/** Promotes `args` to the types of `parameters`, and records them for the data-only check. */
export function passArguments(
  parameters: readonly FormalParameter[],
  args: readonly Expression[],
  site: CallSite,
  context: Context,
): Expression[] {
  return args.map((value, i) => {
    const describe = (): string => `Argument ${i + (site.firstPosition ?? 1)} of ${site.subject}`;
    context.dataOnly.recordArgument(parameters[i], describe, { value }, context);
    return promoteExpression(value, parameters[i].type);
  });
}

export function recordCallee(
  { name, user }: Pick<Overload, "name" | "user">,
  isUnnormalized: boolean,
  context: Context,
): Callee {
  context.enclosingFunction?.calls.add(user ?? name);
  return user
    ? { kind: "user", definition: user.definition, isUnnormalized }
    : { kind: "library", name, isUnnormalized };
}

export function callOverload(
  candidates: readonly Overload[],
  args: readonly Expression[],
  site: CallSite,
  context: Context,
  isUnnormalized = false,
): CheckedCall {
  const overload = chooseOverload(candidates, getTypes(args), site);
  const callee = recordCallee(overload, isUnnormalized, context);
  return {
    call: { callee, args: passArguments(overload.parameters, args, site, context) },
    returnType: overload.returnType,
  };
}

/** Creates an implicit library call, such as for an operator. User overloads are ignored. */
export function callLibrary(
  names: readonly string[],
  args: readonly Expression[],
  site: CallSite,
  context: Context,
): Extract<Expression, { kind: "call" }> {
  const candidates = names.flatMap((name) => getLibraryOverloads(name, getTypes(args)));
  const { call, returnType } = callOverload(candidates, args, site, context);
  return { kind: "call", ...call, type: returnType!, span: site.span };
}
