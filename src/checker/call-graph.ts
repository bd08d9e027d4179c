// The call graph of user functions, and the properties of a function that include those of its callees.
import type { Expression, FunctionDefinition, TypedProgram } from "./typed-tree.js";
import { containsNode, visitTree, type Visitor } from "./visitor.js";

const directCallees = new WeakMap<FunctionDefinition, FunctionDefinition[]>();

/** The user functions that the body of `definition` calls or passes as callbacks, with one entry for each use. */
export function getDirectCallees(definition: FunctionDefinition): readonly FunctionDefinition[] {
  return directCallees.getOrInsertComputed(definition, () => {
    const callees: FunctionDefinition[] = [];
    visitTree(definition.body ?? [], {
      callee(node) {
        if (node.kind === "user") callees.push(node.definition);
      },
    });
    return callees;
  });
}

function collectTransitiveCallees(definition: FunctionDefinition): Set<FunctionDefinition> {
  const callees = new Set(getDirectCallees(definition));
  for (const caller of callees) for (const callee of getDirectCallees(caller)) callees.add(callee);
  return callees;
}

export const isRecursive = (definition: FunctionDefinition): boolean =>
  collectTransitiveCallees(definition).has(definition);

/** Whether the body of `definition`, or of a transitive callee, contains a node that satisfies `predicates`. */
export const reachesNode = (definition: FunctionDefinition, predicates: Visitor<boolean>): boolean =>
  [definition, ...collectTransitiveCallees(definition)].some(({ body = [] }) => containsNode(body, predicates));

const isTargetRead = ({ kind }: Expression): boolean => kind === "target";

export const readsTarget = (definition: FunctionDefinition): boolean =>
  reachesNode(definition, { expression: isTargetRead });

/** Whether `definition`, or a transitive callee, contains a `~` statement or an unnormalized density. */
export const dropsConstants = (definition: FunctionDefinition): boolean =>
  reachesNode(definition, { callee: ({ isUnnormalized }) => isUnnormalized });

/** Whether evaluating the density may print or read `target()`. Every user function is assumed to be called. */
export const observesEvaluation = ({ blocks, functions }: TypedProgram): boolean =>
  [blocks["transformed parameters"], blocks.model, ...functions.map(({ body = [] }) => body)].some((body) =>
    containsNode(body, { statement: ({ kind }) => kind === "print", expression: isTargetRead }),
  );

const EFFECT_PREDICATES = {
  statement: ({ kind }) => kind === "print" || kind === "increment" || kind === "tilde",
  expression: isTargetRead,
  callee: (node) => node.kind === "library" && /_(rng|jacobian)$/.test(node.name),
} satisfies Visitor<boolean>;

/** Whether `expression`, or a transitive callee, may print, draw a random number, or read or increment the target. */
export const hasEffects = (expression: Expression): boolean =>
  containsNode(expression, {
    ...EFFECT_PREDICATES,
    callee: (node) =>
      node.kind === "user" ? reachesNode(node.definition, EFFECT_PREDICATES) : EFFECT_PREDICATES.callee(node),
  });
