// Activity analysis: finds the values and variables that have a derivative with respect to a procedure's inputs.
import { visitNodes, type Node } from "../node.js";
import { getPartialPairs } from "../operators.js";
import { getRegions, walkStatements, type Call, type Procedure, type Statement, type Variable } from "../statement.js";

const ZERO_DERIVATIVE_OPERATORS = new Set<Node["op"]>(["detach", "floor", "ceil", "trunc", "sign"]);

export class Activity {
  readonly variables: Set<Variable>;
  private readonly nodes: Set<Node>;
  private visited = new Set<Node>();

  constructor({ body, inputs, activeParameters = [] }: Pick<Procedure, "body" | "inputs" | "activeParameters">) {
    this.nodes = new Set(activeParameters);
    this.variables = new Set(inputs);
    // A loop may read a variable before the write that makes it active.
    for (let activeCount = -1; activeCount !== this.variables.size;) {
      activeCount = this.variables.size;
      this.visited = new Set();
      walkStatements(body, (statement) => this.propagateActivity(statement));
    }
  }

  has(root: Node): boolean {
    if (root.kind !== "real") return false;
    if (!this.visited.has(root)) visitNodes([root], this.classifyNode, this.visited, (node) => node.kind !== "real");
    return this.nodes.has(root);
  }

  hasCall(call: Call): boolean {
    return getRegions(call).some(({ variable, isWritten }) => !isWritten && this.variables.has(variable));
  }

  private readonly classifyNode = (node: Node): void => {
    if (ZERO_DERIVATIVE_OPERATORS.has(node.op)) return;
    const sources = node.op === "withPartials" ? getPartialPairs(node.args).map(([argument]) => argument) : node.args;
    if (sources.some((source) => this.nodes.has(source))) this.nodes.add(node);
  };

  private propagateActivity(s: Statement): void {
    if (s.op === "read" && this.variables.has(s.variable)) this.nodes.add(s.result);
    if (s.op === "write" && this.has(s.value)) this.variables.add(s.variable);
    if (s.op === "call" && this.hasCall(s))
      for (const { variable, isWritten } of getRegions(s))
        if (isWritten && variable.kind === "real") this.variables.add(variable);
  }
}
