// Reads the library's kernels, and writes each as one list of assignments and loops, with its calls inlined.
import { writeFileSync } from "node:fs";
import { Node, Project, SyntaxKind } from "ts-morph";
import type { CallExpression, ClassDeclaration, Expression, FunctionDeclaration, MethodDeclaration } from "ts-morph";
import type { Kernel, KernelStep, KernelTerm } from "../src/codegen/wasm/kernel-syntax.js";
import { formatLiteral, FormulaLifter, throwUnsupportedSyntax } from "./lift-formulas.js";

const INPUT = "src/math/special/kernels/*.ts";
const OUTPUT = "src/codegen/wasm/kernels.generated.ts";

class KernelLifter extends FormulaLifter {
  private steps: KernelStep[] = [];
  /** Distinguishes the locals of the function being inlined from its caller's. */
  private prefix = "";

  constructor(private readonly fractionClass: ClassDeclaration) {
    super([], new Set(["Math.abs"]));
  }

  liftKernel(declaration: FunctionDeclaration): Kernel {
    const parameters = declaration.getParameters().map((parameter) => parameter.getName());
    const outputs = this.liftBody(declaration);
    return { parameters, steps: this.steps, outputs };
  }

  /** Appends the steps of a function, and returns the terms of its `return`, which must be last. */
  private liftBody(declaration: FunctionDeclaration | MethodDeclaration): KernelTerm[] {
    const statements = declaration.getStatements();
    const returned = statements.at(-1)!.asKind(SyntaxKind.ReturnStatement)?.getExpressionOrThrow();
    for (const statement of returned ? statements.slice(0, -1) : statements) this.liftStep(statement);
    const values = Node.isArrayLiteralExpression(returned) ? returned.getElements() : returned ? [returned] : [];
    return values.map((value) => this.liftExpression(value));
  }

  private liftStep(node: Node | undefined): void {
    if (Node.isBlock(node)) node.getStatements().forEach((statement) => this.liftStep(statement));
    else if (Node.isVariableStatement(node)) this.liftStep(node.getDeclarationList());
    else if (Node.isVariableDeclarationList(node))
      for (const declaration of node.getDeclarations())
        this.assign(declaration.getNameNode(), this.liftExpression(declaration.getInitializerOrThrow()));
    else if (Node.isForStatement(node)) {
      this.liftStep(node.getInitializer());
      const [outer, body] = [this.steps, (this.steps = [])];
      this.liftStep(node.getStatement());
      this.liftStep(node.getIncrementor());
      this.steps = outer;
      this.steps.push(["while", this.liftExpression(node.getConditionOrThrow()), body]);
    } else if (node)
      this.liftExpression(Node.isExpressionStatement(node) ? node.getExpression() : (node as Expression));
  }

  /** A field is named without its object, since a kernel uses only one. */
  private getVariableName(node: Node): string {
    return Node.isPropertyAccessExpression(node) ? `.${node.getName()}` : this.prefix + node.getText();
  }

  private assign(target: Node, value: KernelTerm): string {
    this.steps.push(["set", this.getVariableName(target), value]);
    return this.getVariableName(target);
  }

  private inlineMethod(call: CallExpression): KernelTerm {
    const name = call.getExpressionIfKind(SyntaxKind.PropertyAccessExpression)?.getName() ?? "";
    const method = this.fractionClass.getMethod(name) ?? throwUnsupportedSyntax(call);
    const args = call.getArguments().map((argument) => this.liftExpression(argument as Expression));
    const outerPrefix = this.prefix;
    this.prefix = `${name}.`;
    method.getParameters().forEach((parameter, k) => this.assign(parameter.getNameNode(), args[k]));
    const [result] = this.liftBody(method);
    this.prefix = outerPrefix;
    return result;
  }

  protected override liftExpression(node: Expression): KernelTerm {
    if (Node.isIdentifier(node) || Node.isPropertyAccessExpression(node)) return this.getVariableName(node);
    if (Node.isParenthesizedExpression(node)) return this.liftExpression(node.getExpression());
    if (Node.isPostfixUnaryExpression(node) && node.getOperatorToken() === SyntaxKind.PlusPlusToken)
      return this.assign(node.getOperand(), ["+", this.getVariableName(node.getOperand()), 1]);
    if (Node.isCallExpression(node) && !node.getText().startsWith("Math.")) return this.inlineMethod(node);
    if (Node.isBinaryExpression(node) && /^[-+*/]?=$/.test(node.getOperatorToken().getText())) {
      const [operator, value] = [node.getOperatorToken().getText().slice(0, -1), this.liftExpression(node.getRight())];
      return this.assign(node.getLeft(), operator ? [operator, this.getVariableName(node.getLeft()), value] : value);
    }
    return super.liftExpression(node) as KernelTerm;
  }
}

export function liftKernels(): void {
  const files = new Project({ skipLoadingLibFiles: true }).addSourceFilesAtPaths(INPUT);
  const [fractionClass] = files.flatMap((file) => file.getClasses());
  // Generated code calls `name(index, ...args)`, which returns `evaluate(...args)[index]`.
  const accessors = files
    .flatMap((file) => file.getFunctions())
    .filter((declaration) => declaration.getParameters()[0].getName() === "index");
  const kernels = accessors.map((accessor) => {
    const evaluatorName = accessor.getFirstDescendantByKindOrThrow(SyntaxKind.CallExpression).getExpression().getText();
    return [
      accessor.getName(),
      new KernelLifter(fractionClass).liftKernel(accessor.getSourceFile().getFunctionOrThrow(evaluatorName)),
    ];
  });
  writeFileSync(
    OUTPUT,
    `// Written by scripts/lift-kernels.ts.\nimport type { Kernel } from "./kernel-syntax.js";\nexport const kernels: Record<string, Kernel> = ${formatLiteral(Object.fromEntries(kernels))};\n`,
  );
}
