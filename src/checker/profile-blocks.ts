// Finds a program's `profile` blocks.
import type { Span } from "../parser/diagnostic.js";
import { reachesNode } from "./call-graph.js";
import type { Statement, TypedProgram } from "./typed-tree.js";
import { containsNode, visitTree } from "./visitor.js";

/** The blocks that have one name. */
export interface ProfileGroup {
  readonly name: string;
  /** The span of a block that contains another of the group, directly or through calls. */
  readonly reentrantSpan: Span | undefined;
}

type Block = Extract<Statement, { kind: "block" }>;

function containsSameName({ body, profileName }: Block): boolean {
  const statement = (node: Statement): boolean => node.kind === "block" && node.profileName === profileName;
  return containsNode(body, {
    statement,
    callee: (node) => node.kind === "user" && reachesNode(node.definition, { statement }),
  });
}

/** In the order in which each name's first block ends in the source. */
export function findProfileGroups({ functions, blocks }: TypedProgram): ProfileGroup[] {
  const found: Block[] = [];
  for (const body of [...functions.map(({ body = [] }) => body), ...Object.values(blocks)])
    visitTree(body, {
      statement(node) {
        if (node.kind === "block" && node.profileName !== undefined) found.push(node);
      },
    });
  return Array.from(
    Map.groupBy(found, ({ profileName }) => profileName!),
    ([name, group]) => ({ name, reentrantSpan: group.find(containsSameName)?.span }),
  );
}
