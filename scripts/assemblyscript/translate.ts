// Translates the declarations that an AssemblyScript entry needs from `src`, into one AssemblyScript file.
//
// Arithmetic keeps JavaScript's results bit for bit: `/` is always real, and transcendental functions are the engine's.
// A variable that is initialized with an integer is an `i32` in a file that imports that type, and elsewhere a double.
// A function with the tag `@inline` is inlined. Errors are traps, so messages are dropped. `prelude.as` defines the functions that the translation calls.
import { Node, SyntaxKind } from "ts-morph";
import type { Identifier, PropertyDeclaration, SourceFile, VariableDeclaration } from "ts-morph";

/** These give the same result in WebAssembly as in JavaScript. */
const EXACT_MATH = new Set(["PI", "abs", "ceil", "floor", "max", "min", "round", "sign", "sqrt", "trunc"]);
/** The prefixes of the prelude's functions for each type of array. */
const ARRAY_NAMESPACES = new Map([
  ["Float64Array", "Vectors"],
  ["ReadonlyArray", "Tables"],
]);

const usesIntegers = (file: SourceFile): boolean =>
  file.getImportDeclarations().some((declaration) => declaration.getModuleSpecifierValue().endsWith("/portable.js"));

const getArrayNamespace = (node: Node): string | undefined =>
  ARRAY_NAMESPACES.get(node.getType().getSymbol()?.getName() ?? "");

export class Translator {
  /** The translated declarations, each after those that its initializer needs. */
  private readonly declarations: string[] = [];
  /** The elements of all constant arrays. */
  private readonly tableElements: string[] = [];
  private readonly visited = new Set<Node>();
  readonly sourceFiles = new Set<SourceFile>();

  /** The entry has its own declaration for each of `overriddenNames`. */
  constructor(private readonly overriddenNames: ReadonlySet<string>) {}

  get output(): string {
    const cases = this.tableElements.map((element, index) => `case ${index}: return ${element};`);
    const reader = `function readTableElement(index: i32): f64 { switch (index) { ${cases.join(" ")} } return NaN; }`;
    return [...this.declarations, reader].join("\n");
  }

  /** Adds a top-level declaration, and those that it refers to. */
  addDeclaration(declaration: Node): void {
    if (this.visited.has(declaration)) return;
    this.visited.add(declaration);
    this.sourceFiles.add(declaration.getSourceFile());
    const keyword = Node.isVariableDeclaration(declaration) ? "const " : "";
    this.declarations.push(`${keyword}${this.translate(declaration)}`.replace("export ", ""));
  }

  private addReferencedDeclaration(identifier: Identifier): void {
    if (this.overriddenNames.has(identifier.getText())) return;
    const symbol = identifier.getSymbol();
    const declaration = (symbol?.getAliasedSymbol() ?? symbol)?.getDeclarations()[0];
    if (!declaration || declaration.getSourceFile().isDeclarationFile()) return;
    const statement = Node.isVariableDeclaration(declaration) ? declaration.getVariableStatement() : declaration;
    if (Node.isSourceFile(statement?.getParent())) this.addDeclaration(declaration);
  }

  private readonly translate = (node: Node): string => {
    const text = this.translateExpression(node) ?? this.translateDeclaration(node);
    if (text !== undefined) return text;
    const source = node.getSourceFile().getFullText();
    const isInline = Node.isJSDocable(node) && node.getJsDocs().some((doc) => doc.getText().includes("@inline"));
    let [result, position] = [isInline ? "@inline " : "", node.getStart()];
    node.forEachChild((child) => {
      result += source.slice(position, child.getStart()) + this.translate(child);
      position = child.getEnd();
    });
    return result + source.slice(position, node.getEnd());
  };

  private translateExpression(node: Node): string | undefined {
    const { translate } = this;
    if (Node.isStringLiteral(node) || Node.isTemplateExpression(node)) return "0";
    if (Node.isNumericLiteral(node))
      return /^\d+$/.test(node.getText()) && !usesIntegers(node.getSourceFile()) ? `${node.getText()}.0` : undefined;
    if (Node.isIdentifier(node)) {
      this.addReferencedDeclaration(node);
      return node.getText() === "undefined" ? "0" : undefined;
    }
    if (Node.isBinaryExpression(node) && ["/", "**"].includes(node.getOperatorToken().getText())) {
      const [left, right] = [node.getLeft(), node.getRight()].map((operand) => `f64(${translate(operand)})`);
      if (node.getOperatorToken().getText() === "/") return `${left} / ${right}`;
      // A constant power of two must fold to a literal.
      return /^2 \*\* [\dA-Z_]+$/.test(node.getText())
        ? `f64(u64(1) << u64(${right}))`
        : `JSMath.pow(${left}, ${right})`;
    }
    if (Node.isBinaryExpression(node) && node.getText().endsWith(" | 0")) return `i32(${translate(node.getLeft())})`;
    if (Node.isNewExpression(node) && getArrayNamespace(node))
      return `Vectors.allocate(${translate(node.getArguments()[0])})`;
    if (Node.isArrayLiteralExpression(node)) {
      const start = this.tableElements.length;
      this.tableElements.push(...node.getElements().map(translate));
      return `(${start} | (${node.getElements().length} << 16))`;
    }
    if (Node.isElementAccessExpression(node)) {
      const [array, index] = [node.getExpression(), node.getArgumentExpressionOrThrow()];
      const element = `${getArrayNamespace(array)}.getElement(${translate(array)}, i32(${translate(index)}))`;
      return getArrayNamespace(array) === "Vectors" ? `${element}.value` : element;
    }
    if (Node.isCallExpression(node) && node.getExpression().getText() === "Number")
      return `f64(${translate(node.getArguments()[0])})`;
    const access = Node.isCallExpression(node) ? node.getExpression() : node;
    if (!Node.isPropertyAccessExpression(access)) return undefined;
    const [object, name] = [access.getExpression(), access.getName()];
    const args = Node.isCallExpression(node) ? node.getArguments() : [];
    if (object.getText() === "Math" && args.length === 2 && (name === "min" || name === "max"))
      return `select${name === "min" ? "Min" : "Max"}(${args.map(translate).join(", ")})`;
    if (object.getText() === "Math" && node === access) return `${EXACT_MATH.has(name) ? "" : "JS"}Math.${name}`;
    const namespace = getArrayNamespace(object);
    return namespace && `${namespace}.${name}(${[object, ...args].map(translate).join(", ")})`;
  }

  private translateDeclaration(node: Node): string | undefined {
    // AssemblyScript sees that only the second never completes.
    if (Node.isForStatement(node) && node.getText().startsWith("for (;;)"))
      return `while (true) ${this.translate(node.getStatement())}`;
    // WebAssembly passes every argument.
    if (Node.isParameterDeclaration(node) && node.hasInitializer()) return `${node.getName()}: f64`;
    if (Node.isThrowStatement(node)) return "unreachable();";
    if (Node.isStringKeyword(node) || node.isKind(SyntaxKind.TypeOperator)) return "i32";
    if (Node.isTypeReference(node) && node.getText() === "Float64Array") return "Vector";
    // An absent vector is 0.
    if (Node.isUnionTypeNode(node)) return this.translate(node.getTypeNodes()[0]);
    if (Node.isHeritageClause(node) && node.getToken() === SyntaxKind.ImplementsKeyword) return "";
    if (Node.isPropertyDeclaration(node)) return this.translateField(node);
    return Node.isVariableDeclaration(node) ? this.expandDestructuring(node) : undefined;
  }

  /** AssemblyScript needs a field's type. */
  private translateField(field: PropertyDeclaration): string {
    const [typeNode, initializer] = [field.getTypeNode(), field.getInitializer()];
    const inferredType = getArrayNamespace(field) ? "Vector" : field.getType().getApparentType().getText(field);
    const type = typeNode ? this.translate(typeNode) : inferredType.replace("Number", "f64").replace("Boolean", "bool");
    const isObject = field.getType().isClassOrInterface();
    const value = initializer ? this.translate(initializer) : isObject ? `changetype<${type}>(0)` : "0";
    return `${field.getName()}: ${type} = ${value};`;
  }

  private expandDestructuring(declaration: VariableDeclaration): string | undefined {
    const pattern = declaration.getNameNode();
    if (!Node.isObjectBindingPattern(pattern)) return undefined;
    const object = this.translate(declaration.getInitializerOrThrow());
    return pattern
      .getElements()
      .map((element) => `${element.getName()} = ${object}.${(element.getPropertyNameNode() ?? element).getText()}`)
      .join(", ");
  }
}
