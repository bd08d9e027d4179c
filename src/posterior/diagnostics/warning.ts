// A problem with the result of an inference algorithm. Its `message` states the problem and what to try.

export interface Warning {
  readonly code:
    | "divergences"
    | "tree-depth"
    | "e-bfmi"
    | "rejections"
    | "generated-quantities"
    | "stuck-chain"
    | "modes"
    | "unvisited-mode"
    | "many-modes"
    | "unbounded-scale"
    | "rhat"
    | "ess"
    | "non-finite"
    | "not-converged"
    | "approximation"
    | "pareto-k"
    | "p-waic"
    | "not-comparable"
    | "incomplete"
    | "interrupted"
    | "failed-chain"
    | "miscompilation"
    | "threads";
  readonly message: string;
  /** The variables that `message` names, the most probable cause first. */
  readonly variables?: readonly string[];
}
