// Writes random well-typed Stan programs. Each comes with a direct interpretation, which shares nothing with the compiler.
import { Rng } from "../../src/math/random/rng.js";

/** Vectors have `n` elements and matrices are `n` by `n`, held as lists of rows. Ints are valid indices. */
type Type = "int" | "real" | "vector" | "matrix" | "ints";
interface State {
  values: Record<string, any>;
  shared: { target: number; decisions: string; maxMagnitude: number };
}
interface Code<T = any> {
  text: string;
  run(state: State): T;
}
type Jump = undefined | "break" | "continue" | { returned: any };
interface Scope {
  variables: { name: string; type: Type; isMutable: boolean }[];
  depth: number;
  inLoop?: boolean;
  hasTarget?: boolean;
  returns?: Type;
}
interface Definition {
  name: string;
  returns: Type;
  parameters: Type[];
  hasTarget: boolean;
  call(args: any[], state: State): any;
}

const range = (from: number, to: number) => Array.from({ length: Math.max(to - from + 1, 0) }, (_, k) => from + k);
const sumValues = (xs: number[]) => xs.reduce((a, b) => a + b, 0);
const dot = (a: number[], b: number[]) => sumValues(a.map((x, k) => x * b[k]));
const mapDeep = (f: (...xs: number[]) => number, ...xs: any[]): any => {
  const list = xs.find(Array.isArray);
  return list
    ? list.map((_: unknown, k: number) => mapDeep(f, ...xs.map((x) => (Array.isArray(x) ? x[k] : x))))
    : f(...xs);
};
const computeNormalLpdf = (y: number, mu: number, sigma: number) =>
  -0.5 * ((y - mu) / sigma) ** 2 - Math.log(sigma * Math.sqrt(2 * Math.PI));
const UNARY: Record<string, (x: number) => number> = {
  "sin($)": Math.sin,
  "tanh($)": Math.tanh,
  "(-$)": (x) => -x,
  "inv_logit($)": (x) => 1 / (1 + Math.exp(-x)),
  "log1p_exp($)": (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  "exp(-square($))": (x) => Math.exp(-x * x),
  "log(1 + square($))": (x) => Math.log(1 + x * x),
  "log1p(square($))": (x) => Math.log1p(x * x),
  "sqrt(2 + cos($))": (x) => Math.sqrt(2 + Math.cos(x)),
  "lgamma(2 + 0 * $)": () => 0,
};

class ProgramGenerator {
  private readonly rng: Rng;
  private nameCount = 0;
  private readonly definitions: Definition[] = [];
  readonly n: number;
  /** The size is a constant in some programs, whose short loops then unroll. */
  readonly size: string;

  constructor(seed: number) {
    this.rng = new Rng(seed);
    this.n = 1 + this.drawIndex(this.drawIndex(4) ? 5 : 11);
    this.size = this.drawIndex(3) ? "N" : String(this.n);
  }

  drawIndex = (count: number) => Math.floor(this.rng.uniform() * count);
  pick = <T>(items: readonly T[]) => items[this.drawIndex(items.length)];
  drawNumber = () => Math.round(200 * this.rng.uniform() - 100) / 80;
  /** Runs one of the choices, and tries again if it gives nothing. */
  private retryChoices<T>(choices: (() => T | undefined | false)[]): T {
    for (;;) {
      const result = this.pick(choices)();
      if (result) return result;
    }
  }

  private formatType = (type: Type, sized: boolean) =>
    ({ int: "int", real: "real", vector: "vector[#]", matrix: "matrix[#, #]", ints: "array[#] int" })[type]
      .replace(/(?<=vector|matrix)\[.*\]/, (sizes) => (sized ? sizes : ""))
      .replaceAll("#", sized ? this.size : "");

  private pickVariable(scope: Scope, type: Type, isMutable = false) {
    const found = this.pick(scope.variables.filter((v) => v.type === type && (v.isMutable || !isMutable)));
    return found && { text: found.name, run: (state: State) => state.values[found.name] };
  }

  /** `$` in the text stands for each operand in turn. */
  private apply(text: string, f: (...xs: any[]) => any, ...operands: Code[]): Code {
    let next = 0;
    const run = (state: State) => {
      const value = f(...operands.map((operand) => operand.run(state)));
      mapDeep((x) => (state.shared.maxMagnitude = Math.max(state.shared.maxMagnitude, Math.abs(x))), value);
      return value;
    };
    return { text: text.replaceAll("#", this.size).replaceAll("$", () => operands[next++].text), run };
  }

  private createCondition(scope: Scope, depth: number): Code<boolean> {
    const createOperand = (type: Type) => this.createExpression(scope, type, depth - 1);
    const recordDecision = (test: Code): Code => ({
      text: test.text,
      run: (state) => ((v) => ((state.shared.decisions += +v), v))(test.run(state)),
    });
    const createLogical = (symbol: string) => {
      const [a, b] = [0, 1].map(() => this.createCondition(scope, depth - 1));
      return {
        text: `(${a.text} ${symbol} ${b.text})`,
        run: (s: State) => (symbol === "&&" ? a.run(s) && b.run(s) : a.run(s) || b.run(s)),
      };
    };
    return this.retryChoices<Code>([
      // The shift keeps equal expressions from tying.
      () =>
        recordDecision(
          this.apply("($ < $ + 0.0123)", (a, b) => a < b + 0.0123, createOperand("real"), createOperand("real")),
        ),
      () => this.apply("($ == $)", (a, b) => a === b, createOperand("int"), createOperand("int")),
      () => this.apply("($ <= $)", (a, b) => a <= b, createOperand("int"), createOperand("int")),
      () => depth > 0 && createLogical(this.pick(["&&", "||"])),
    ]);
  }

  private call(scope: Scope, type: Type, depth: number, withTarget = false): Code | undefined {
    const definition = this.pick(this.definitions.filter((d) => d.returns === type && d.hasTarget === withTarget));
    if (!definition) return undefined;
    const args = definition.parameters.map((parameter) => this.createExpression(scope, parameter, depth - 1));
    const text = `${definition.name}(${["N", "2", ...args.map((arg) => arg.text)].join(", ")})`;
    return { text, run: (state) => definition.call([2, ...args.map((arg) => arg.run(state))], state) };
  }

  createExpression(scope: Scope, type: Type, depth: number): Code {
    const { n } = this;
    const createOperand = (inner: Type) => this.createExpression(scope, inner, depth - 1);
    const apply =
      (text: string, f: (...xs: any[]) => any, ...types: Type[]) =>
      () =>
        this.apply(text, f, ...types.map(createOperand));
    const applyElementwise = (text: string, f: (...xs: number[]) => number, ...types: Type[]) =>
      apply(text, (...xs) => mapDeep(f, ...xs), ...types);
    const createConstant = (value: number) => ({
      text: value < 0 ? `(${value.toFixed(4)})` : type === "int" ? String(value) : value.toFixed(4),
      run: () => value,
    });
    const leafGenerators: Record<Type, () => Code> = {
      int: () => createConstant(1 + this.drawIndex(n)),
      real: () => createConstant(this.drawNumber()),
      vector: apply("rep_vector($, #)", (x) => Array(n).fill(x), "real"),
      matrix: apply("($ * $')", (a, b) => a.map((x: number) => b.map((y: number) => x * y)), "vector", "vector"),
      ints: apply("rep_array($, #)", (k) => Array(n).fill(k), "int"),
    };
    if (depth <= 0) return (this.drawIndex(6) && this.pickVariable(scope, type)) || leafGenerators[type]();
    const createConditional = () => {
      const [test, thenCode, elseCode] = [
        this.createCondition(scope, depth - 1),
        createOperand(type),
        createOperand(type),
      ];
      return {
        text: `(${test.text} ? ${thenCode.text} : ${elseCode.text})`,
        run: (s: State) => (test.run(s) ? thenCode : elseCode).run(s),
      };
    };
    const createUnary = () => ((text) => applyElementwise(text, UNARY[text], type)())(this.pick(Object.keys(UNARY)));
    const arithmetic = [
      createUnary,
      createUnary,
      applyElementwise("($ + $)", (a, b) => a + b, type, type),
      applyElementwise("($ - $)", (a, b) => a - b, type, type),
      applyElementwise(type === "real" ? "($ * $)" : "($ .* $)", (a, b) => a * b, type, type),
      applyElementwise("($ * $)", (a, b) => a * b, "real", type),
      applyElementwise("($ / exp(sin($)))", (a, b) => a / Math.exp(Math.sin(b)), type, "real"),
    ];
    const gather = (xs: any[], indices: number[]) => indices.map((k) => xs[k - 1]);
    const typedGenerators: Record<Type, (() => Code | undefined | false)[]> = {
      int: [
        apply("($ % # + 1)", (k) => (k % n) + 1, "int"),
        apply("(# + 1 - $)", (k) => n + 1 - k, "int"),
        apply("$[$]", (xs, k) => xs[k - 1], "ints", "int"),
      ],
      ints: [apply("$[$]", gather, "ints", "ints"), apply("reverse($)", (xs) => xs.toReversed(), "ints")],
      real: [
        ...arithmetic,
        apply("$[$]", (xs, k) => xs[k - 1], "vector", "int"),
        apply("$[$]", (xs, k) => xs[k - 1], "vector", "int"),
        apply("$[$, $]", (m, i, j) => m[i - 1][j - 1], "matrix", "int", "int"),
        apply("(0.3 * $)", (k) => 0.3 * k, "int"),
        apply("sum($)", sumValues, "vector"),
        apply("sum($[$ : $])", (xs, from, to) => sumValues(xs.slice(from - 1, to)), "vector", "int", "int"),
        apply("($' * $)", dot, "vector", "vector"),
        apply("log_sum_exp($)", (xs) => Math.log(sumValues(xs.map(Math.exp))), "vector"),
        apply("{$, $}[1 + $ % 2]", (a, b, k) => (k % 2 ? b : a), "real", "real", "int"),
        apply("($, $).1[$]", (xs, _, k) => xs[k - 1], "vector", "real", "int"),
        apply(
          "normal_lpdf($ | $, 1 + square($))",
          (y, mu, s) => sumValues(mapDeep(computeNormalLpdf, y, mu, 1 + s * s)),
          "vector",
          "real",
          "real",
        ),
        apply(
          "pow((1.1 + sin($)) / exp(cos($)), tanh($))",
          (a, b, c) => ((1.1 + Math.sin(a)) / Math.exp(Math.cos(b))) ** Math.tanh(c),
          "real",
          "real",
          "real",
        ),
      ],
      vector: [
        ...arithmetic,
        apply("$[$]", gather, "vector", "ints"),
        apply("reverse($)", (xs) => xs.toReversed(), "vector"),
        apply("cumulative_sum($)", (xs) => xs.map((_: number, k: number) => sumValues(xs.slice(0, k + 1))), "vector"),
        apply("($ * $)", (m, xs) => m.map((row: number[]) => dot(row, xs)), "matrix", "vector"),
        apply("$[:, $]", (m, j) => m.map((row: number[]) => row[j - 1]), "matrix", "int"),
        apply("($[$]')", (m, i) => m[i - 1], "matrix", "int"),
      ],
      matrix: [
        ...arithmetic,
        apply("($')", (m) => m.map((_: unknown, j: number) => m.map((row: number[]) => row[j])), "matrix"),
        apply("$[$]", gather, "matrix", "ints"),
      ],
    };
    const common = [
      () => this.pickVariable(scope, type),
      () => this.pickVariable(scope, type),
      leafGenerators[type],
      () => !this.drawIndex(2) && createConditional(),
      () => this.call(scope, type, depth),
    ];
    return this.retryChoices<Code>([...common, ...typedGenerators[type]]);
  }

  private declare(scope: Scope, type: Type, value = this.createExpression(scope, type, 2)): Code<Jump> {
    const name = `${type[0]}${this.nameCount++}`;
    scope.variables.push({ name, type, isMutable: true });
    const start = this.drawIndex(2) ? "" : `; ${name}`;
    return {
      text: `${this.formatType(type, true)} ${name}${start} = ${value.text};`,
      run: (s) => void (s.values[name] = value.run(s)),
    };
  }

  /** Containers are replaced whole, never changed, which gives Stan's copying for free. */
  private createAssignment(scope: Scope): Code<Jump> | undefined {
    const createOperand = (type: Type, depth = 2) => this.createExpression(scope, type, depth);
    const assignTo = (type: Type, suffix: string, update: (old: any, ...xs: any[]) => any, ...operands: Code[]) => {
      const target = this.pickVariable(scope, type, true);
      if (!target) return undefined;
      const { text, run } = this.apply(`$${suffix};`, update, target, ...operands);
      return { text, run: (s: State) => void (s.values[target.text] = run(s)) };
    };
    const scatter = (old: any[], indices: number[], xs: any[]) =>
      indices.reduce((next, k, position) => next.with(k - 1, xs[position]), old);
    const type = this.pick<Type>(["real", "real", "vector", "vector", "matrix"]);
    const { n } = this;
    return this.pick([
      () => assignTo(type, " = $", (_, x) => x, createOperand(type)),
      () => assignTo(type, " += $", (old, x) => mapDeep((a, b) => a + b, old, x), createOperand(type)),
      () => assignTo(type, " *= $", (old, x) => mapDeep((a, b) => a * b, old, x), createOperand("real", 1)),
      () => ((kind) => assignTo(kind, " = $", (_, x) => x, createOperand(kind)))(this.pick<Type>(["int", "ints"])),
      () =>
        assignTo(
          "vector",
          "[$] = $",
          (old, k, x) => old.with(k - 1, x),
          createOperand("int", 0),
          createOperand("real"),
        ),
      () =>
        assignTo(
          "vector",
          "[$] -= $",
          (old, k, x) => old.with(k - 1, old[k - 1] - x),
          createOperand("int", 1),
          createOperand("real"),
        ),
      () => assignTo("vector", "[$] = $", scatter, createOperand("ints", 1), createOperand("vector")),
      () =>
        assignTo(
          "vector",
          "[2 : #] = $[1 : # - 1]",
          (old, xs) => scatter(old, range(2, n), xs),
          createOperand("vector", 1),
        ),
      () =>
        assignTo(
          "matrix",
          "[$, $] = $",
          (old, i, j, x) => old.with(i - 1, old[i - 1].with(j - 1, x)),
          createOperand("int", 0),
          createOperand("int", 0),
          createOperand("real"),
        ),
      () =>
        assignTo(
          "matrix",
          "[$] = $'",
          (old, i, xs) => old.with(i - 1, xs),
          createOperand("int", 0),
          createOperand("vector"),
        ),
    ])();
  }

  private createLoop(outer: Scope): Code<Jump> {
    const name = `k${this.nameCount++}`;
    const createLoop = (opening: string, items: Code<number[]>, type: Type, closing = "") => {
      const scope = {
        ...outer,
        inLoop: true,
        depth: outer.depth + 1,
        variables: [...outer.variables, ...Array(3).fill({ name, type, isMutable: false })],
      };
      const body = this.createBlock(scope, 1 + this.drawIndex(3));
      const run = (state: State): Jump => {
        for (const item of items.run(state)) {
          state.values[name] = item;
          const jump = body.run(state);
          if (jump === "break") break;
          if (typeof jump === "object") return jump;
        }
        return undefined;
      };
      return { text: `${opening}\n${body.text}\n}${closing}`, run };
    };
    const createCountedLoop = (items: Code) => createLoop(`for (${name} in ${items.text}) {`, items, "int");
    const fullRange = this.apply("1 : #", () => range(1, this.n));
    return this.pick([
      () => createCountedLoop(fullRange),
      () => createCountedLoop(fullRange),
      () =>
        createCountedLoop(
          this.apply("$ : $", range, this.createExpression(outer, "int", 0), this.createExpression(outer, "int", 0)),
        ),
      () =>
        ((items) => createLoop(`for (${name} in ${items.text}) {`, items, "real"))(
          this.apply("0.5 * $", (xs) => mapDeep((x) => 0.5 * x, xs), this.createExpression(outer, "vector", 1)),
        ),
      () => createLoop(`{ int ${name} = 0; while (${name} < ${this.size}) { ${name} += 1;`, fullRange, "int", "}"),
    ])();
  }

  private createIncrement(scope: Scope): Code<Jump> {
    const createOperand = (type: Type) => this.createExpression(scope, type, 2);
    const term = this.retryChoices<Code>([
      () => this.apply("target += $;", (x) => x, createOperand("real")),
      () => this.apply("target += $;", sumValues, createOperand("vector")),
      () =>
        this.apply(
          "$ ~ normal($, 2 + sin($));",
          (y, mu, s) => sumValues(mapDeep(computeNormalLpdf, y, mu, 2 + Math.sin(s))),
          createOperand("vector"),
          createOperand(this.pick<Type>(["real", "vector"])),
          createOperand("real"),
        ),
    ]);
    const run = (state: State) => ((value) => void (state.shared.target += value))(term.run(state));
    return { text: term.text, run };
  }

  private createStatement(scope: Scope): Code<Jump> {
    const createIf = (thenCode: Code<Jump>, elseCode?: Code<Jump>) => {
      const test = this.createCondition(scope, 1);
      return {
        text: `if (${test.text}) {\n${thenCode.text}\n}${elseCode ? ` else {\n${elseCode.text}\n}` : ""}`,
        run: (s: State) => (test.run(s) ? thenCode : elseCode)?.run(s),
      };
    };
    const inner = () =>
      this.createBlock({ ...scope, depth: scope.depth + 1, variables: [...scope.variables] }, 1 + this.drawIndex(2));
    const canNest = scope.depth < 3;
    return this.retryChoices<Code<Jump>>([
      () => this.declare(scope, this.pick<Type>(["real", "real", "vector", "vector", "matrix", "int", "ints"])),
      () => this.createAssignment(scope),
      () => this.createAssignment(scope),
      () => this.createAssignment(scope),
      () => scope.hasTarget && this.createIncrement(scope),
      () => scope.hasTarget && this.createIncrement(scope),
      () =>
        scope.hasTarget && ((value) => value && this.declare(scope, "real", value))(this.call(scope, "real", 1, true)),
      () => canNest && this.createLoop(scope),
      () => canNest && this.createLoop(scope),
      () => canNest && createIf(inner(), this.drawIndex(2) ? inner() : undefined),
      () =>
        scope.inLoop &&
        !this.drawIndex(2) &&
        ((jump) => createIf({ text: `${jump};`, run: () => jump }))(this.pick(["break", "continue"] as const)),
      () => scope.returns && createIf(this.createReturn(this.createExpression(scope, scope.returns, 1))),
    ]);
  }

  private createReturn = (value: Code): Code<Jump> => ({
    text: `return ${value.text};`,
    run: (s) => ({ returned: value.run(s) }),
  });

  createBlock(scope: Scope, length: number, ending: () => Code<Jump>[] = () => []): Code<Jump> {
    const statements = [...range(1, length).map(() => this.createStatement(scope)), ...ending()];
    const run = (state: State) => statements.reduce<Jump>((jump, statement) => jump ?? statement.run(state), undefined);
    return { text: statements.map(({ text }) => text).join("\n"), run };
  }

  /** A function of the size, of how much deeper it may call itself, and of a few values. */
  createDefinition(): string {
    const hasTarget = !this.drawIndex(4);
    const returns = hasTarget ? "real" : this.pick<Type>(["real", "real", "vector"]);
    const name = `f${this.nameCount++}${hasTarget ? "_lp" : ""}`;
    const parameters: Type[] = ["real", "vector", this.pick<Type>(["real", "int", "ints", "matrix"])];
    const variables = parameters.map((type, k) => ({ name: `a${k}`, type, isMutable: false }));
    const scope: Scope = { variables: [...variables], depth: 1, returns, hasTarget };
    const call = ([levels, ...args]: any[], { shared }: State): any => {
      const values = Object.fromEntries([["levels", levels], ...variables.map(({ name }, k) => [name, args[k]])]);
      return (body.run({ values, shared }) as { returned: any }).returned;
    };
    const createRecursion = (): Code<Jump> => {
      const args = parameters.map((type) => this.createExpression(scope, type, 1));
      const text = `if (levels > 0) return sin(${name}(N, levels - 1, ${args.map((arg) => arg.text).join(", ")})) * a0;`;
      const recurse = (s: State) => call([s.values.levels - 1, ...args.map((arg) => arg.run(s))], s);
      return {
        text,
        run: (s) =>
          s.values.levels > 0 ? { returned: mapDeep((x) => Math.sin(x) * s.values.a0, recurse(s)) } : undefined,
      };
    };
    const body = this.createBlock(scope, this.drawIndex(4), () => [
      ...(this.drawIndex(3) ? [] : [createRecursion()]),
      this.createReturn(this.createExpression(scope, returns, 2)),
    ]);
    this.definitions.push({ name, returns, parameters, hasTarget, call });
    const signature = variables.map(({ name, type }) => `${this.formatType(type, false)} ${name}`).join(", ");
    return `${returns} ${name}(int N, int levels, ${signature}) {\n${body.text}\n}`;
  }

  /** Adds every real variable to the target, so that none is dead. */
  useAll(scope: Scope): Code<Jump>[] {
    return scope.variables
      .filter(({ type, isMutable }) => isMutable && !type.startsWith("int") && this.drawIndex(4))
      .map(({ name }) => ({
        text: `target += sin(${name});`,
        run: (s: State) => void (s.shared.target += sumValues([mapDeep(Math.sin, s.values[name])].flat(2))),
      }));
  }
}

export function createRandomProgram(seed: number) {
  const generator = new ProgramGenerator(seed);
  const { n, size, drawIndex } = generator;
  // Every third program has data with zeros, ties and integer values.
  const drawNumber = seed % 3 ? generator.drawNumber : () => generator.pick([0, 0, 1, -1, 2, generator.drawNumber()]);
  // Repeated rows exercise row compression.
  const distinct = drawIndex(2) ? n : 2;
  const list = <T>(createElement: () => T) =>
    ((items) => range(0, n - 1).map((k) => items[k % distinct]))(range(1, n).map(createElement));
  const data = {
    N: n,
    x: drawNumber(),
    y: list(drawNumber),
    X: list(() => list(drawNumber)),
    g: list(() => 1 + drawIndex(n)),
    h: 1 + drawIndex(n),
  };
  const functions = range(1, drawIndex(4)).map(() => generator.createDefinition());
  const inputs: [string, Type][] = [
    ["x", "real"],
    ["y", "vector"],
    ["X", "matrix"],
    ["g", "ints"],
    ["h", "int"],
    ["a", "real"],
    ["b", "real"],
    ["v", "vector"],
    ["w", "vector"],
  ];
  const scope: Scope = {
    variables: inputs.map(([name, type]) => ({ name, type, isMutable: false })),
    depth: 0,
    hasTarget: true,
  };
  const readsTarget = {
    text: "target += sin(0.1 * target());",
    run: (s: State) => void (s.shared.target += Math.sin(0.1 * s.shared.target)),
  };
  const model = generator.createBlock(scope, 3 + drawIndex(8), () => [
    ...generator.useAll(scope),
    ...(drawIndex(8) ? [] : [readsTarget]),
  ]);
  const source = `functions {\n${functions.join("\n")}\n}
data { int N; real x; vector[${size}] y; matrix[${size}, ${size}] X; array[${size}] int g; int h; }
parameters { real a; real<lower=0> b; vector[${size}] v; vector[${size}] w; }
model {\n${model.text}\n}`;

  /** The full log density. `decisions` records the comparisons of reals, and `maxMagnitude` the largest value computed. */
  const interpret = (q: readonly number[]) => {
    const shared = { target: q[1], decisions: "", maxMagnitude: 0 };
    model.run({ values: { ...data, a: q[0], b: Math.exp(q[1]), v: q.slice(2, 2 + n), w: q.slice(2 + n) }, shared });
    return shared;
  };
  return {
    source,
    data,
    interpret,
    drawPoint: () => range(1, 2 + 2 * n).map(() => generator.drawNumber() + 0.001 * generator.drawNumber()),
  };
}
