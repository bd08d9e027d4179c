// Integer expressions as linear combinations of atoms. This canonical form makes equal addresses the same node.
import { compareByAge, int, intern, isConstant, type Node } from "./node.js";

export interface LinearForm {
  readonly terms: Map<Node, number>;
  offset: number;
}

function accumulateTerms(sum: LinearForm, node: Node, factor: number): LinearForm {
  const [a, b] = node.args;
  if (node.op === "constant") sum.offset = (sum.offset + Math.imul(factor, node.value)) | 0;
  else if (node.op === "add") accumulateTerms(accumulateTerms(sum, a, factor), b, factor);
  else if (node.op === "sub") accumulateTerms(accumulateTerms(sum, a, factor), b, -factor);
  else if (node.op === "neg") accumulateTerms(sum, a, -factor);
  else if (node.op === "mul" && isConstant(a)) accumulateTerms(sum, b, Math.imul(factor, a.value));
  else {
    const total = ((sum.terms.get(node) ?? 0) + factor) | 0;
    if (total === 0) sum.terms.delete(node);
    else sum.terms.set(node, total);
  }
  return sum;
}

export const toLinearForm = (node: Node, factor = 1): LinearForm =>
  accumulateTerms({ terms: new Map(), offset: 0 }, node, factor);

/** `a + factor * b`. */
export const combineLinear = (a: Node, factor: number, b: Node): LinearForm =>
  accumulateTerms(toLinearForm(a), b, factor);

export function fromLinearForm({ terms, offset }: LinearForm): Node {
  const scaleAtom = (factor: number, atom: Node): Node =>
    factor === 1 ? atom : intern("mul", "int", [int(factor), atom]);
  const appendTerm = (sum: Node, factor: number, term: (magnitude: number) => Node): Node =>
    intern(factor > 0 ? "add" : "sub", "int", [sum, term(Math.abs(factor))]);
  let sum: Node | undefined;
  for (const atom of [...terms.keys()].sort(compareByAge)) {
    const factor = terms.get(atom)!;
    if (sum) sum = appendTerm(sum, factor, (magnitude) => scaleAtom(magnitude, atom));
    else sum = factor === -1 ? intern("neg", "int", [atom]) : scaleAtom(factor, atom);
  }
  if (!sum) return int(offset);
  return offset === 0 ? sum : appendTerm(sum, offset, int);
}

/**
 * Splits `address` into a base and a constant offset. Addresses with the same base and different offsets never alias.
 */
export function splitOffset(address: Node): [base: Node, offset: number] {
  const [a, b] = address.args;
  if (address.op === "constant") return [int(0), address.value];
  if (address.op === "add" && isConstant(b)) return [a, b.value];
  if (address.op === "sub" && isConstant(b)) return [a, -b.value];
  return [address, 0];
}

function getAtomLowerBound(atom: Node): number {
  const boundOperand = (node: Node): number => computeLowerBound(toLinearForm(node));
  if (atom.op === "pinned") return atom.lowerBound;
  if (atom.op === "max") return Math.max(...atom.args.map(boundOperand));
  if (atom.op === "min") return Math.min(...atom.args.map(boundOperand));
  return -Infinity;
}

/** Returns a lower bound on `sum`, from the bounds of sizes and loop indices. Mutates `sum`. */
export function computeLowerBound(sum: LinearForm): number {
  for (;;) {
    let latestAtom: Node | undefined;
    for (const [atom, factor] of sum.terms)
      if (factor < 0 && (!latestAtom || atom.id > latestAtom.id)) latestAtom = atom;
    if (!latestAtom) break;
    if (!latestAtom.tripCount) return -Infinity;
    const factor = sum.terms.get(latestAtom)!;
    sum.terms.delete(latestAtom);
    accumulateTerms(sum, latestAtom.tripCount, factor).offset -= factor;
  }
  let lowerBound = sum.offset;
  for (const [atom, factor] of sum.terms) lowerBound += factor * getAtomLowerBound(atom);
  return lowerBound;
}

/** Returns a name for the element at `address`, such as `mu_2` or `y_n`, if its base is a named array. */
export function getElementName(address: Node): string | undefined {
  const { terms, offset } = toLinearForm(address);
  const atoms = [...terms.keys()];
  const array = atoms.find((atom) => atom.name && !atom.tripCount && terms.get(atom) === 1)?.name;
  return (
    array &&
    `${array}_${atoms.length === 1 && offset >= 0 ? offset + 1 : (atoms.find((atom) => atom.tripCount)?.name ?? "i")}`
  );
}
