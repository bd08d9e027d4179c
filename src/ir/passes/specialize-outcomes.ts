// Rewrites for a loop's *outcome*: an int of each row's data that a check limits to a few values, as an ordinal or
// categorical response is. Both make the loop's addresses and trip counts constant, so that it can use SIMD.
//
// Valid because an evaluation with an outcome outside its range fails that check.
import { getEffects } from "../analysis/effects.js";
import { splitOffset, toLinearForm } from "../linear-form.js";
import { int, isConstant, visitNodes, type Node } from "../node.js";
import { eq, select } from "../operators.js";
import { createSubstitution, Rewriter } from "../rewriter.js";
import { collectOperands, walkStatements } from "../statement.js";
import type { Block, Check, For, Read, Statement, While } from "../statement.js";
import { MAX_UNROLL_COUNT } from "./unroll.js";

/** The most operations in a loop that is copied for each value. */
const MAX_COPIED_WORK = 600;

interface Outcome {
  readonly node: Node;
  readonly check: Check;
  readonly values: readonly Node[];
}

/** Finds the checks `1 <= y + offset && y + offset <= count` that every iteration reaches. */
function findOutcomes(loop: For): Outcome[] {
  return loop.body.flatMap((check) => {
    if (check.op !== "check" || check.condition.op !== "and" || check.condition.args.some(({ op }) => op !== "le"))
      return [];
    const [low, checked, sameNode, count] = check.condition.args.flatMap(({ args }) => args);
    const [node, offset] = splitOffset(checked);
    const isRowData = node.op === "load" && node.kind === "int" && node.latestDefinitionId === loop.index.id;
    const isShortRange =
      checked === sameNode && isConstant(low, 1) && count.value >= 1 && count.value <= MAX_UNROLL_COUNT;
    return isRowData && isShortRange
      ? [{ node, check, values: Array.from({ length: count.value }, (_, k) => int(k + 1 - offset)) }]
      : [];
  });
}

function listNodes(roots: readonly Node[], isLeaf: (node: Node) => boolean): Node[] {
  const nodes: Node[] = [];
  visitNodes(roots, (node) => nodes.push(node), undefined, isLeaf);
  return nodes;
}

/** Whether the condition of `loop` uses only `outcome`, counters and constants. */
function isCountedBy(loop: While, outcome: Node): boolean {
  const branch = loop.body.find((s) => s.op === "if");
  if (!branch || !listNodes([branch.test], () => false).includes(outcome)) return false;
  const isCounter = (node: Node): boolean => loop.body.some((s) => s.op === "read" && !s.address && s.result === node);
  return listNodes([branch.test], (node) => node === outcome).every(
    (node) => node.kind !== "real" && (node.op !== "pinned" || isCounter(node)),
  );
}

function findCountingOutcome(loop: For): Outcome | undefined {
  const whileLoops = loop.body.filter((s) => s.op === "while");
  if (whileLoops.length === 0 || getEffects(loop).isOrdered) return undefined;
  const work = listNodes(collectOperands(loop.body), (node) => node.latestDefinitionId < loop.start).length;
  const isMovable = ({ check }: Outcome): boolean =>
    collectOperands([check]).every((node) => node.latestDefinitionId <= loop.index.id);
  return work > MAX_COPIED_WORK
    ? undefined
    : findOutcomes(loop).find((outcome) => isMovable(outcome) && whileLoops.every((s) => isCountedBy(s, outcome.node)));
}

class OutcomeBrancher extends Rewriter {
  constructor(private readonly outcomes: Map<Statement, Outcome>) {
    super();
  }

  protected override rewriteIteration(loop: For, index: Node): void {
    const outcome = this.outcomes.get(loop);
    if (!outcome) return super.rewriteIteration(loop, index);
    const copyBody = (value: Node): void =>
      this.runIsolated(() => {
        this.bind(outcome.node, value);
        super.rewriteIteration(loop, index);
      });
    let node!: Node;
    this.runIsolated(() => {
      this.bind(loop.index, index);
      this.rewriteStatement(outcome.check);
      node = this.rewriteNode(outcome.node);
    });
    const emitCases = ([value, ...rest]: readonly Node[]): void =>
      rest.length === 0
        ? copyBody(value)
        : this.builder.branch(
            eq(node, value),
            () => copyBody(value),
            () => emitCases(rest),
          );
    emitCases(outcome.values);
  }
}

/**
 * Copies the body of a loop for each value of an outcome that counts one of its `while` loops, which then unroll:
 *
 *   for (n) { while (k <= y[n]) ... }    =>    for (n) if (y[n] == 1) { while (k <= 1) ... } else if (y[n] == 2) ...
 */
export function branchOnOutcomes(body: Block): Block {
  const outcomes = new Map<Statement, Outcome>();
  walkStatements(body, (s) => {
    const outcome = s.op === "for" && findCountingOutcome(s);
    if (outcome) outcomes.set(s, outcome);
  });
  return outcomes.size > 0 ? new OutcomeBrancher(outcomes).run(body) : body;
}

/** For each value of `outcome`, the address that a read has at that value. */
interface Choice {
  readonly outcome: Outcome;
  readonly addresses: readonly Node[];
}

class ElementSelector extends Rewriter {
  constructor(private readonly choices: Map<Statement, Choice>) {
    super();
  }

  protected override rewriteStatement(s: Statement): void {
    const choice = this.choices.get(s);
    if (!choice || s.op !== "read") return super.rewriteStatement(s);
    const [node, variable] = [this.rewriteNode(choice.outcome.node), this.rewriteVariable(s.variable)];
    const elements = choice.addresses.map((address) => this.builder.read(variable, this.rewriteNode(address)));
    this.bind(
      s.result,
      elements.reduceRight((rest, element, k) => select(eq(node, choice.outcome.values[k]), element, rest)),
    );
  }
}

/**
 * Replaces a read of a row's own vector at the outcome by a choice among its elements, if the loop accesses each anyway.
 * The vector can then stay in registers:
 *
 *   p[y[n]]    =>    y[n] == 1 ? p[1] : y[n] == 2 ? p[2] : p[3]
 */
export function selectByOutcomes(body: Block): Block {
  const choices = new Map<Statement, Choice>();
  const planRead = (loop: For, read: Read, outcome: Outcome): void => {
    const addresses = outcome.values.map((value) =>
      createSubstitution((node) => (node === outcome.node ? value : undefined))(read.address!),
    );
    const isAccessed = (address: Node): boolean =>
      address.latestDefinitionId >= loop.start &&
      loop.body.some(
        (s) => (s.op === "read" || s.op === "write") && s.variable === read.variable && s.address === address,
      );
    if (addresses[0] !== read.address && addresses.every(isAccessed)) choices.set(read, { outcome, addresses });
  };
  walkStatements(body, (statement) => {
    if (statement.op !== "for") return;
    // A loop that only selects some of its rows counts as a loop over those.
    const [first, ...others] = statement.body;
    const loop = first?.op === "if" && others.length === 0 ? { ...statement, body: first.thenBlock } : statement;
    for (const outcome of findOutcomes(loop))
      for (const s of loop.body)
        if (s.op === "read" && s.address && toLinearForm(s.address).terms.has(outcome.node)) planRead(loop, s, outcome);
  });
  return choices.size > 0 ? new ElementSelector(choices).run(body) : body;
}
