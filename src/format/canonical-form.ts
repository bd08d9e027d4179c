// Canonical forms of programs: two programs with the same canonical form are semantically equivalent. They validate the
// formatter's rewrites, so they share no logic with them. Trees are serialized with `JSON.stringify`, so that a field
// added to a node is compared by default.
import { getCalleeName } from "../checker/tree-queries.js";
import type { Expression, FunctionDefinition, Statement, TypedProgram, VariableSymbol } from "../checker/typed-tree.js";
import type * as Syntax from "../parser/syntax-tree.js";
import { COLUMNS_FUNCTION } from "./deprecated-functions.js";
import type { SyntaxNode } from "./walk-syntax.js";

/** The arguments of `node`, if it calls the function `name`. */
const matchCall = (node: Expression | undefined, name: string): readonly Expression[] =>
  node?.kind === "call" && getCalleeName(node.callee) === name ? node.args : [];

/** Removes promotions, which the retained types imply, and a factor `1.0 *` that only promotes an int. */
function stripPromotions(node: Expression): Expression {
  if (node.kind === "promote") return stripPromotions(node.value);
  const [one, factor] = matchCall(node, "multiply");
  const isRealOne = one?.kind === "number" && one.value === 1 && one.type.kind === "real";
  return isRealOne && factor.kind === "promote" && factor.value.type.kind === "int" ? stripPromotions(factor) : node;
}

/** If `node` converts an array of row vectors to column vectors, returns that array. */
function matchRowsToColumns(node: Expression): Expression | undefined {
  const [transposed] = matchCall(node, "to_vector_array");
  const [matrix] = matchCall(transposed, "transpose");
  return matchCall(matrix, "to_matrix")[0] ?? matchCall(node, COLUMNS_FUNCTION.name)[0];
}

const isEmptyBlock = (node: Statement): boolean => node.kind === "block" && node.body.every(isEmptyBlock);

/**
 * Serializes the typed tree without spans. Variables and functions are numbered, so renaming does not change the
 * result; the caller compares the names of data and outputs.
 */
export function canonicalizeTypedTree({ functions, blocks }: TypedProgram): string {
  const ids = new Map<VariableSymbol | FunctionDefinition, number>();
  const getId = (entity: VariableSymbol | FunctionDefinition): number =>
    ids.get(entity) ?? ids.set(entity, ids.size).size - 1;
  const definitions = functions
    .filter(({ name }) => name !== COLUMNS_FUNCTION.name)
    .map((definition) => [getId(definition), definition.parameters, definition.returnType, definition.body]);

  return JSON.stringify([definitions, blocks], (key, value) => {
    if (key === "span") return undefined;
    if (key === "definition") return getId(value);
    if (typeof value === "number") return String(value);
    if (Array.isArray(value)) return value.filter((item) => !item?.span || !isEmptyBlock(item));
    if (!value?.span || !value.type) return value;
    if (!value.kind) return [getId(value), value.type];
    const [node, { type }] = [stripPromotions(value), value];
    const rows = matchRowsToColumns(node);
    return rows ? { columnsOf: rows } : { ...node, promotedTo: type };
  });
}

const flattenArrayType = (type: Syntax.SizedType, outer: readonly Syntax.Expression[]): object =>
  type.kind === "array" ? flattenArrayType(type.element, [...outer, ...type.sizes]) : { outer, type };

/** Serializes the syntax tree without spans, for a file that cannot be checked alone. */
export function canonicalizeSyntaxTree(contents: Syntax.FileContents): string {
  const expandStatement = (node: SyntaxNode): object[] => {
    if (node.kind === "empty") return [];
    if (node.kind !== "declare") return [node];
    return node.declarators.map(({ name, trailingSizes, value }) => ({
      name,
      value,
      type: flattenArrayType(node.type, trailingSizes),
    }));
  };
  return JSON.stringify(contents, (key, value) => {
    if (key === "span" || key === "isDeprecatedSyntax" || key === "omitsSemicolon") return undefined;
    if (Array.isArray(value)) return value.flatMap(expandStatement);
    if (value?.kind === "declare") return { kind: "block", body: [value] };
    if ((key === "body" || key === "thenBranch" || key === "elseBranch") && value?.kind === "block" && !value.profile)
      return { kind: "block", body: value.body };
    return key === "operator" && value === "<-" ? "=" : value;
  });
}
