// Scalar replacement (predictive commoning): keeps in a scalar the element that one iteration writes and the next
// reads, which removes the store-to-load latency from a recurrence:
//
//   for (t) h[t + 1] = f(h[t])    =>    c = h[0];  for (t) { c = f(c);  h[t + 1] = c }
//
// Always valid: each iteration ends by reading what the next will need, and the builder forwards that read if it can.
import { int, type Node } from "../node.js";
import { add } from "../operators.js";
import { Rewriter, createSubstitution } from "../rewriter.js";
import {
  isCompound,
  walkStatements,
  type Block,
  type For,
  type Read,
  type Variable,
  type Write,
} from "../statement.js";

interface CarriedElement {
  readonly variable: Variable;
  readonly address: Node;
  /** The address in the next iteration. */
  readonly next: Node;
}

function findCarriedElements(loop: For): CarriedElement[] {
  if (loop.body.some((s) => isCompound(s) || s.op === "call")) return [];
  const accesses = loop.body.filter((s): s is Read | Write => (s.op === "read" || s.op === "write") && !!s.address);
  const writes = accesses.filter((s) => s.op === "write");
  const substituteNextIndex = createSubstitution((node) =>
    node === loop.index ? add(node, 1) : node.latestDefinitionId < loop.start ? node : undefined,
  );
  return accesses.flatMap(({ op, variable, address }): CarriedElement[] => {
    if (op !== "read" || address!.latestDefinitionId > loop.index.id || !writes.some((s) => s.variable === variable))
      return [];
    const next = substituteNextIndex(address!);
    return writes.some((s) => s.variable === variable && s.address === next)
      ? [{ variable, address: address!, next }]
      : [];
  });
}

class ScalarReplacer extends Rewriter {
  protected override rewriteLoop(loop: For): void {
    const elements = findCarriedElements(loop);
    if (elements.length === 0) return super.rewriteLoop(loop);
    const { builder, rewriteNode } = this;
    const readElement = (variable: Variable, address: Node): Node =>
      builder.read(this.rewriteVariable(variable), rewriteNode(address));
    const scalars: Variable[] = [];
    this.runIsolated(() => {
      this.bind(loop.index, int(0));
      scalars.push(
        ...elements.map(({ variable, address }) =>
          builder.declareScalar(`${variable.name}_carried`, readElement(variable, address)),
        ),
      );
    });
    const buildIteration = (index: Node): void => {
      this.bind(loop.index, index);
      elements.forEach(({ variable, address }, k) =>
        builder.assume(this.rewriteVariable(variable), rewriteNode(address), builder.read(scalars[k])),
      );
      for (const s of loop.body) {
        // Reading the element first lets the builder forward its value after the increment.
        if (s.op === "write" && s.isIncrement && elements.some(({ next }) => next === s.address))
          readElement(s.variable, s.address!);
        this.rewriteStatement(s);
      }
      const values = elements.map(({ variable, next }) => readElement(variable, next));
      values.forEach((value, k) => builder.write(scalars[k], value));
    };
    const writtenVariables = new Set([...this.getWrittenVariables(loop), ...scalars]);
    builder.loop(rewriteNode(loop.count), (index) => this.runIsolated(() => buildIteration(index)), {
      name: loop.index.name,
      writtenVariables,
    });
  }
}

export function replaceCarriedElements(body: Block): Block {
  let isNeeded = false;
  walkStatements(body, (s) => (isNeeded ||= s.op === "for" && findCarriedElements(s).length > 0));
  return isNeeded ? new ScalarReplacer().run(body) : body;
}
