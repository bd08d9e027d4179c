// Reads the library's formulas, and writes them as data that the compiler can inline and differentiate.
import { writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { Node, Project, SyntaxKind } from "ts-morph";
import type { Expression, FunctionDeclaration, SourceFile, Statement } from "ts-morph";
import { MATH_OPERATORS } from "../src/ir/node.js";
import type {
  Formula,
  LiftedLibrary,
  FormulaResultKind,
  FormulaStep,
  FormulaTerm,
} from "../src/lower/formulas/syntax.js";

const LIBRARY = "src/runtime/library";
const SPECIAL_FUNCTIONS = "src/math/special";
const FORMULA_GLOBS = ["src/math/formulas/*.ts", `${LIBRARY}/formulas/**/*.ts`];
const OUTPUT = "src/lower/formulas/lifted.generated.ts";
const BINARY_OPERATORS = new Set(["+", "-", "*", "/", "<", "<=", ">", ">=", "===", "!==", "&&", "||"]);
const BUILT_IN_FUNCTIONS = [
  "checkDomain",
  "summand",
  "selectFastPath",
  "selectStableForm",
  "Number.isNaN",
  "Number.isFinite",
  ...MATH_OPERATORS.map((name) => `Math.${name}`),
];
const RESULT_KINDS: Record<string, FormulaResultKind> = { number: "real", int: "int", boolean: "bool", void: "void" };

export function throwUnsupportedSyntax(node: Node, subject = "This"): never {
  const location = `${node.getSourceFile().getBaseName()}:${node.getStartLineNumber()}`;
  throw new Error(
    `${location}: ${subject} is outside the subset that formulas may use: ${node.getText().split("\n")[0]}`,
  );
}

export class FormulaLifter {
  private locals = new Set<string>();

  constructor(
    private readonly files: SourceFile[],
    private readonly callable: Set<string>,
  ) {}

  liftFunction(declaration: FunctionDeclaration): Formula {
    const parameters = declaration.getParameters().map((parameter) => parameter.getName());
    this.locals = new Set(parameters);
    const result = RESULT_KINDS[declaration.getReturnTypeNodeOrThrow().getText()] ?? "list";
    return {
      parameters,
      result,
      body: declaration.getStatements().flatMap((statement) => this.liftStatement(statement)),
    };
  }

  private liftStatement(node: Statement | undefined): FormulaStep[] {
    if (!node) return [];
    if (Node.isBlock(node)) return node.getStatements().flatMap((statement) => this.liftStatement(statement));
    if (Node.isExpressionStatement(node)) return [["do", this.liftExpression(node.getExpression())]];
    if (Node.isIfStatement(node))
      return [
        [
          "if",
          this.liftExpression(node.getExpression()),
          this.liftStatement(node.getThenStatement()),
          this.liftStatement(node.getElseStatement()),
        ],
      ];
    if (Node.isReturnStatement(node)) {
      const value = node.getExpression();
      const values = Node.isArrayLiteralExpression(value) ? value.getElements() : value ? [value] : [];
      return [["return", ...values.map((element) => this.liftExpression(element))]];
    }
    if (!Node.isVariableStatement(node) || node.getDeclarationKind() !== "const") return throwUnsupportedSyntax(node);
    return node.getDeclarations().map((declaration) => {
      if (!Node.isIdentifier(declaration.getNameNode())) throwUnsupportedSyntax(declaration);
      const value = this.liftExpression(declaration.getInitializerOrThrow());
      this.locals.add(declaration.getName());
      return ["const", declaration.getName(), value];
    });
  }

  protected liftExpression(node: Expression): FormulaTerm {
    if (Node.isNumericLiteral(node) || Node.isTrueLiteral(node) || Node.isFalseLiteral(node))
      return node.getLiteralValue();
    if (Node.isStringLiteral(node)) return { text: node.getLiteralValue() };
    if (Node.isParenthesizedExpression(node)) {
      // Parentheses keep a sum together as one summand of a density.
      return ["()", this.liftExpression(node.getExpression())];
    }
    if (Node.isIdentifier(node)) return this.locals.has(node.getText()) ? node.getText() : this.liftConstant(node);
    if (Node.isPropertyAccessExpression(node)) {
      const value: unknown = Reflect.get({ Math, Number }[node.getExpression().getText()] ?? {}, node.getName());
      return typeof value === "number" ? value : throwUnsupportedSyntax(node);
    }
    if (Node.isConditionalExpression(node))
      return [
        "?:",
        this.liftExpression(node.getCondition()),
        this.liftExpression(node.getWhenTrue()),
        this.liftExpression(node.getWhenFalse()),
      ];
    if (Node.isPrefixUnaryExpression(node) && node.getOperatorToken() === SyntaxKind.MinusToken)
      return ["neg", this.liftExpression(node.getOperand())];
    if (Node.isPrefixUnaryExpression(node) && node.getOperatorToken() === SyntaxKind.ExclamationToken)
      return ["!", this.liftExpression(node.getOperand())];
    if (Node.isBinaryExpression(node) && BINARY_OPERATORS.has(node.getOperatorToken().getText()))
      return [
        node.getOperatorToken().getText(),
        this.liftExpression(node.getLeft()),
        this.liftExpression(node.getRight()),
      ];
    if (!Node.isCallExpression(node)) return throwUnsupportedSyntax(node);
    const name = node.getExpression().getText();
    if (name === "evaluatePolynomial") return this.liftPolynomial(node.getArguments() as Expression[]);
    if (!this.callable.has(name)) throwUnsupportedSyntax(node, `A call of ${name}`);
    return [name, ...node.getArguments().map((argument) => this.liftExpression(argument as Expression))];
  }

  /** Horner's rule, on a constant array. */
  private liftPolynomial([coefficients, variable]: Expression[]): FormulaTerm {
    const x = this.liftExpression(variable);
    return this.findInitializer(coefficients)
      .asKindOrThrow(SyntaxKind.ArrayLiteralExpression)
      .getElements()
      .map((element) => this.liftExpression(element))
      .reduceRight((sum, coefficient) => ["+", coefficient, ["*", sum, x]]);
  }

  private liftConstant(node: Expression): FormulaTerm {
    const name = node.getText();
    return name === "Infinity" || name === "NaN"
      ? Number(name)
      : ["()", this.liftExpression(this.findInitializer(node))];
  }

  private findInitializer(node: Expression): Expression {
    const name = node.getText();
    const declarations = [node.getSourceFile(), ...this.files].map((file) => file.getVariableDeclaration(name));
    const declaration = declarations.find((found, k) => found && (k === 0 || found.hasExportKeyword()));
    return declaration?.getInitializerOrThrow() ?? throwUnsupportedSyntax(node);
  }
}

export const formatLiteral = (value: unknown): string =>
  inspect(value, { depth: null, maxArrayLength: null, breakLength: Infinity, compact: true });

export function liftFormulas(): void {
  const project = new Project({ skipLoadingLibFiles: true });
  const files = project.addSourceFilesAtPaths([
    ...FORMULA_GLOBS,
    `${LIBRARY}/random/*.ts`,
    `${SPECIAL_FUNCTIONS}/*.ts`,
  ]);
  const listExports = (directory: string): string[] => [
    ...project.getSourceFileOrThrow(`${directory}/index.ts`).getExportedDeclarations().keys(),
  ];
  const [special, random] = [SPECIAL_FUNCTIONS, `${LIBRARY}/random`].map(listExports);
  const declarations = project.getSourceFiles(FORMULA_GLOBS).flatMap((file) => file.getFunctions());
  const callable = new Set([...BUILT_IN_FUNCTIONS, ...special]);
  for (const declaration of declarations) {
    if (callable.has(declaration.getNameOrThrow()))
      throwUnsupportedSyntax(declaration, "A second function of one name");
    callable.add(declaration.getNameOrThrow());
  }
  const lifter = new FormulaLifter(files, callable);
  const formulas = Object.fromEntries(
    declarations.map((declaration) => [declaration.getName(), lifter.liftFunction(declaration)]),
  );
  const library: LiftedLibrary = { formulas, special, random };
  writeFileSync(
    OUTPUT,
    `// Written by scripts/lift-formulas.ts.\nimport type { LiftedLibrary } from "./syntax.js";\nexport const library: LiftedLibrary = ${formatLiteral(library)};\n`,
  );
}
