// Finds the data values that each iteration of a loop reads, and those in which the loop's sums are at most quadratic.
import { computeDegree } from "../analysis/degree.js";
import { isReductionLoop, getUsages } from "../analysis/dependence.js";
import { toLinearForm } from "../linear-form.js";
import { visitNodes, type Node } from "../node.js";
import { matchFinitenessTest } from "../operators.js";
import { getOperands, walkStatements, type For, type Read, type Statement } from "../statement.js";

export interface RowRoles {
  /** Iterations can merge only if these are equal. */
  readonly keys: Node[];
  /** The sums are polynomials of degree 2 or less in these. The pooled ones are last. */
  readonly moments: Node[];
  /** The moments among which the sums have the same second derivatives in every iteration. */
  readonly pooledMoments: Node[];
}

/** Whether the loop does nothing but add to real scalars, and check. */
function isPureSumLoop(loop: For): boolean {
  let hasCall = false;
  walkStatements(loop.body, (s) => (hasCall ||= s.op === "call"));
  return !hasCall && isReductionLoop(loop, ({ space, kind }) => space === "scalar" && kind === "real");
}

/**
 * Whether, as polynomials in `moments`, the values that `loop` adds have quadratic terms that do not depend on the
 * iteration. `order` has the varying nodes, operands first.
 */
function hasInvariantCurvature(loop: For, order: readonly Node[], moments: readonly Node[]): boolean {
  const degrees = new Map(moments.map((moment) => [moment, 1]));
  const getDegree = (node: Node): number => degrees.get(node) ?? 0;
  /** The nodes of positive degree whose terms of that degree have invariant coefficients. */
  const uniformNodes = new Set(moments);
  const isUniform = (node: Node): boolean => node.latestDefinitionId < loop.start || uniformNodes.has(node);
  for (const node of order) {
    const degree = computeDegree(node, node.args.map(getDegree));
    degrees.set(node, degree);
    const isLowerTerm = (arg: Node, k: number): boolean =>
      (node.op === "add" || node.op === "sub" || (node.op === "select" && k > 0)) && getDegree(arg) < degree;
    if (degree > 0 && node.args.every((arg, k) => isLowerTerm(arg, k) || isUniform(arg))) uniformNodes.add(node);
  }
  let isInvariant = true;
  walkStatements(loop.body, (s) => {
    // A nested statement may run a different number of times in each iteration.
    if (s.op === "write" && getDegree(s.value) > 1) isInvariant &&= isUniform(s.value) && loop.body.includes(s);
  });
  return isInvariant;
}

/** `product` reads the iteration's element of a data matrix times a vector, and counts as that row of the matrix. */
export function findRowRoles(loop: For, isData: (node: Node) => boolean, product?: Read): RowRoles | undefined {
  if (!isPureSumLoop(loop)) return undefined;
  const statements: Statement[] = [];
  walkStatements(loop.body, (s) => s !== product && statements.push(s));
  // The values in a check's message are not keys: it reports the first of the merged iterations.
  const getRoots = (s: Statement): Node[] => (s.op === "check" ? [s.condition] : getOperands(s));

  const inputs = new Set<Node>();
  const order: Node[] = [];
  const isLeaf = (node: Node): boolean => {
    if (node === product?.result || (node.latestDefinitionId === loop.index.id && isData(node))) inputs.add(node);
    return node.latestDefinitionId < loop.start || inputs.has(node);
  };
  visitNodes(statements.flatMap(getRoots), (node) => order.push(node), undefined, isLeaf);
  // No iterations can merge if the body uses the index itself.
  if ([...inputs].some((input) => input.kind === "int" && toLinearForm(input).terms.has(loop.index))) return undefined;

  const moments = new Set([...inputs].filter((input) => input.kind === "real"));
  const isSum = (s: Statement): boolean => s.op === "write" && getUsages(loop).has(s.variable);
  for (let count = -1; count !== moments.size;) {
    count = moments.size;
    const degrees = new Map([...moments].map((moment) => [moment, 1]));
    const getDegree = (node: Node): number => degrees.get(node) ?? 0;
    for (const node of order) degrees.set(node, computeDegree(node, node.args.map(getDegree)));
    const demoteToKeys = (root: Node): void =>
      visitNodes(
        [root],
        (node) => moments.delete(node),
        undefined,
        (node) => getDegree(node) === 0,
      );
    // Operands are shared, so following every path to one could take exponential time.
    const limitedDegrees = new Map<Node, number>();
    const limitDegree = (root: Node, maxDegree: number): void => {
      if ((limitedDegrees.get(root) ?? getDegree(root)) <= maxDegree) return;
      limitedDegrees.set(root, maxDegree);
      // Only the operands of degree above 2 need their inputs to be keys.
      const highDegreeOperands = maxDegree > 0 ? root.args.filter((arg) => getDegree(arg) > 2) : [];
      if (highDegreeOperands.length > 0) highDegreeOperands.forEach((arg) => limitDegree(arg, 2));
      else demoteToKeys(root);
    };
    for (const s of statements) {
      const finitenessTest = s.op === "check" && matchFinitenessTest(s.condition);
      if (finitenessTest) limitDegree(finitenessTest.value, 1);
      else getRoots(s).forEach((root) => limitDegree(root, isSum(s) ? 2 : 0));
    }
  }
  const pooledMoments: Node[] = [];
  for (const moment of moments)
    if (hasInvariantCurvature(loop, order, [...pooledMoments, moment])) pooledMoments.push(moment);
  return {
    keys: [...inputs].filter((input) => !moments.has(input)),
    moments: [...moments.difference(new Set(pooledMoments)), ...pooledMoments],
    pooledMoments,
  };
}
