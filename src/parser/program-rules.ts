// Grammar rules for statements, functions and program blocks, and the concrete parser class.
import { tokenMatcher, type IToken } from "chevrotain";
import { DeclarationRules } from "./declaration-rules.js";
import { createWord } from "./lexer.js";
import { checkFunctionCount } from "./limits.js";
import { restoreLookahead } from "./lookahead.js";
import type { AssignmentOperator } from "./operators.js";
import { ERROR_MESSAGE_PROVIDER, throwInvalidStatement } from "./syntax-errors.js";
import type * as Syntax from "./syntax-tree.js";
import { BLOCK_NAMES } from "./syntax-tree.js";
import { ALL_TOKEN_TYPES, QuotedString, TOKEN_CATEGORIES } from "./tokens.js";

export class StanParser extends DeclarationRules {
  /**
   * With `shouldAnalyze`, Chevrotain validates the grammar and computes its lookahead. Otherwise the precomputed
   * lookahead is restored, which is faster.
   */
  constructor({ shouldAnalyze } = { shouldAnalyze: false }) {
    super(ALL_TOKEN_TYPES, { maxLookahead: 1, errorMessageProvider: ERROR_MESSAGE_PROVIDER });
    if (shouldAnalyze) this.performSelfAnalysis();
    else restoreLookahead(this, () => new StanParser({ shouldAnalyze: true }));
  }

  /**
   * Distinguishes the array literal in `{a, b} ~ normal(0, 1)` from a block, by its contents and the token after it.
   */
  private isAtArrayExpression(): boolean {
    for (let offset = 1, depth = 0; ; offset++) {
      const { image } = this.LA(offset);
      if (image === "" || image === ";" || (image === "{" && this.isAt("}", offset + 1))) return false;
      if (image === "{") depth++;
      if (image !== "}" || --depth > 0) continue;
      const next = this.LA(offset + 1);
      return next.image === "~" || next.image === "[" || tokenMatcher(next, TOKEN_CATEGORIES.arithmetic_operator);
    }
  }

  private parseStringLiteral(): Syntax.StringLiteral {
    const { text, span } = createWord(this.CONSUME(QuotedString));
    return { kind: "string", text: text.slice(1, -1), span };
  }

  private parseParenthesized<Result>(parseInner: () => Result): Result {
    this.consumeLiteral("(");
    const result = parseInner();
    this.consumeLiteral(")");
    return result;
  }

  /** Consumes the semicolon of the statement that starts at `first`, and sets `node.span`. */
  private endWithSemicolon<const Node extends object>(
    first: IToken,
    node: Node,
    occurrence = 0,
  ): Node & Syntax.Located {
    this.consumeLiteral(";", occurrence);
    return this.attachSpan(first, node);
  }

  /** Like `endWithSemicolon`, but the semicolon may be absent if `isOptional`. */
  private endStatement<const Node extends object>(
    first: IToken,
    node: Node,
    isOptional: boolean,
  ): Node & Syntax.Located {
    if (this.OPTION9(() => this.consumeLiteral(";"))) return this.attachSpan(first, node);
    return this.ACTION(() =>
      isOptional ? this.attachSpan(first, { ...node, omitsSemicolon: true }) : this.endWithSemicolon(first, node),
    );
  }

  program = this.RULE("program", (): Syntax.Program => {
    const functions = this.OPTION(() => this.SUBRULE(this.functionsBlock));
    const blocks = BLOCK_NAMES.flatMap((name, position) => {
      const occurrence = position + 1;
      const block = this.option(occurrence, {
        GATE: () => name !== "transformed data" || !this.isAt("parameters", 2),
        DEF: (): Syntax.Block => {
          const [first] = name.split(" ").map((word) => this.consumeLiteral(word, occurrence));
          return this.attachSpan(first, { name, body: this.subrule(occurrence, this.braces) });
        },
      });
      return block ? [block] : [];
    });
    return { functions, blocks };
  });

  /** This rule and `statements` are the start rules for include files. */
  definitions = this.RULE("definitions", (): Syntax.FunctionDefinition[] => {
    const definitions: Syntax.FunctionDefinition[] = [];
    this.MANY(() => definitions.push(this.SUBRULE(this.functionDefinition)));
    this.ACTION(() => checkFunctionCount(definitions));
    return definitions;
  });

  statements = this.RULE("statements", (): Syntax.Statement[] => {
    const statements: Syntax.Statement[] = [];
    this.MANY(() => statements.push(this.SUBRULE(this.statement)));
    return statements;
  });

  private functionsBlock = this.RULE("functions_block", (): Syntax.FunctionsBlock => {
    const first = this.consumeLiteral("functions");
    this.consumeLiteral("{");
    const definitions = this.SUBRULE(this.definitions);
    this.consumeLiteral("}", 0, 'a function or "}"');
    return this.attachSpan(first, { definitions });
  });

  private functionDefinition = this.RULE("function_definition", (): Syntax.FunctionDefinition => {
    const first = this.LA(1);
    const returnType = this.OR([
      { ALT: () => void this.consumeLiteral("void") },
      { ALT: () => this.SUBRULE(this.unsizedType) },
    ]);
    const name = this.parseName();
    const parameters = this.parseParenthesized(
      () => this.OPTION(() => this.parseCommaList(() => this.SUBRULE(this.parameter), "a type")) ?? [],
    );
    const body = this.OR1({
      ERR_MSG: '"{" or ";"',
      DEF: [{ ALT: () => void this.consumeLiteral(";") }, { ALT: () => this.SUBRULE(this.braces) }],
    });
    return this.attachSpan(first, { returnType, name, parameters, body });
  });

  private parameter = this.RULE("parameter", (): Syntax.Parameter => {
    const first = this.LA(1);
    const dataOnly = this.OPTION(() => this.consumeLiteral("data")) !== undefined;
    return this.attachSpan(first, { dataOnly, type: this.SUBRULE(this.unsizedType), name: this.parseName() });
  });

  private braces = this.RULE("braces", (): Syntax.Statement[] => {
    this.consumeLiteral("{");
    const body = this.SUBRULE(this.statements);
    this.consumeLiteral("}", 0, 'a statement or "}"');
    return body;
  });

  private statement = this.RULE("statement", (): Syntax.Statement => {
    const first = this.LA(1);
    const parseJump = (): "break" | "continue" =>
      this.CONSUME(TOKEN_CATEGORIES.jump_keyword).image as "break" | "continue";
    return this.OR({
      ERR_MSG: "a statement",
      IGNORE_AMBIGUITIES: true,
      DEF: [
        { ALT: () => this.SUBRULE(this.declaration) },
        { GATE: () => !this.isAt("{") || !this.isAtArrayExpression(), ALT: () => this.SUBRULE(this.blockStatement) },
        { GATE: () => this.isAt("+=", 2), ALT: () => this.SUBRULE(this.incrementStatement) },
        { ALT: () => this.SUBRULE(this.expressionStatement) },
        { ALT: () => this.SUBRULE(this.ifStatement) },
        { ALT: () => this.SUBRULE(this.forStatement) },
        { ALT: () => this.SUBRULE(this.whileStatement) },
        { ALT: () => this.SUBRULE(this.returnStatement) },
        { ALT: () => this.SUBRULE(this.messageStatement) },
        { ALT: () => this.endWithSemicolon(first, { kind: parseJump() }) },
        { ALT: () => this.endWithSemicolon(first, { kind: "empty" }, 1) },
      ],
    });
  });

  private blockStatement = this.RULE("block_statement", (): Syntax.Statement => {
    const first = this.LA(1);
    const profile = this.OPTION(() => {
      this.consumeLiteral("profile");
      return this.parseParenthesized(() => this.parseStringLiteral());
    });
    return this.attachSpan(first, { kind: "block", profile, body: this.SUBRULE(this.braces) });
  });

  private incrementStatement = this.RULE("increment_statement", (): Syntax.Statement => {
    const first = this.consumeLiteral("target");
    this.consumeLiteral("+=");
    return this.endWithSemicolon(first, { kind: "increment", value: this.SUBRULE(this.expression) });
  });

  private expressionStatement = this.RULE("expression_statement", (): Syntax.Statement => {
    const first = this.LA(1);
    const left = this.SUBRULE(this.expression, { ARGS: [true] });
    const parseAssignment = (operator: AssignmentOperator | "<-", occurrence: number): Syntax.Statement =>
      this.attachSpan(first, {
        kind: "assign",
        target: left,
        operator,
        value: this.subrule(occurrence, this.expression),
      });
    const statement = this.OPTION2(() =>
      this.OR([
        {
          ALT: () => parseAssignment(this.CONSUME(TOKEN_CATEGORIES.assignment_operator).image as AssignmentOperator, 1),
        },
        {
          ALT: () => {
            this.consumeLiteral("<");
            this.consumeLiteral("-");
            return parseAssignment("<-", 2);
          },
        },
        {
          ALT: () => {
            this.consumeLiteral("~");
            const distribution = this.parseName();
            const args = this.parseParenthesized(() => this.OPTION(() => this.SUBRULE(this.expressions)) ?? []);
            const truncation = this.OPTION1({ GATE: () => this.isAt("T"), DEF: () => this.SUBRULE(this.truncation) });
            return this.attachSpan(first, { kind: "tilde", variate: left, distribution, args, truncation });
          },
        },
      ]),
    );
    const node = this.ACTION(
      () => statement ?? (left.kind === "call" ? left : throwInvalidStatement(left, this.LA(1))),
    );
    return this.endStatement(first, { ...node }, !statement);
  });

  private truncation = this.RULE("truncation", (): Syntax.Truncation => {
    const first = this.LA(1);
    this.parseName();
    this.consumeLiteral("[");
    const lower = this.OPTION(() => this.SUBRULE(this.expression));
    this.consumeLiteral(",");
    const upper = this.OPTION1(() => this.SUBRULE1(this.expression));
    this.consumeLiteral("]");
    return this.attachSpan(first, { lower, upper });
  });

  /** An `else if` chain is parsed iteratively, so that a long chain does not overflow the stack. */
  private ifStatement = this.RULE("if_statement", (): Syntax.Statement => {
    const branches = [this.SUBRULE(this.ifBranch)];
    this.MANY({
      GATE: () => this.isAt("if", 2),
      DEF: () => {
        this.consumeLiteral("else");
        branches.push(this.SUBRULE1(this.ifBranch));
      },
    });
    let rest = this.OPTION(() => {
      this.consumeLiteral("else", 1);
      return this.SUBRULE(this.statement);
    });
    for (const { first, test, thenBranch } of branches.reverse())
      rest = this.attachSpan(first, { kind: "if", test, thenBranch, elseBranch: rest });
    return rest!;
  });

  private ifBranch = this.RULE("if_branch", () => ({
    first: this.consumeLiteral("if"),
    test: this.parseParenthesized(() => this.SUBRULE(this.expression)),
    thenBranch: this.SUBRULE(this.statement),
  }));

  private forStatement = this.RULE("for_statement", (): Syntax.Statement => {
    const first = this.consumeLiteral("for");
    const head = this.parseParenthesized(() => {
      const name = this.parseName();
      this.consumeLiteral("in");
      const from = this.SUBRULE(this.expression);
      const to = this.OPTION(() => {
        this.consumeLiteral(":");
        return this.SUBRULE1(this.expression);
      });
      return { name, from, to };
    });
    return this.attachSpan(first, { kind: "for", ...head, body: this.SUBRULE(this.statement) });
  });

  private whileStatement = this.RULE("while_statement", (): Syntax.Statement => {
    const first = this.consumeLiteral("while");
    const test = this.parseParenthesized(() => this.SUBRULE(this.expression));
    return this.attachSpan(first, { kind: "while", test, body: this.SUBRULE(this.statement) });
  });

  private returnStatement = this.RULE("return_statement", (): Syntax.Statement => {
    const first = this.consumeLiteral("return");
    return this.endWithSemicolon(first, { kind: "return", value: this.OPTION(() => this.SUBRULE(this.expression)) });
  });

  private messageStatement = this.RULE("message_statement", (): Syntax.Statement => {
    const first = this.CONSUME(TOKEN_CATEGORIES.message_keyword);
    const parseSegment = (): Syntax.StringLiteral | Syntax.Expression =>
      this.OR({
        ERR_MSG: "a string or an expression",
        DEF: [{ ALT: () => this.parseStringLiteral() }, { ALT: () => this.SUBRULE(this.expression) }],
      });
    const segments = this.parseParenthesized(() => this.parseCommaList(parseSegment, "a string or an expression"));
    const kind = first.image as "print" | "reject" | "fatal_error";
    return this.endStatement(first, { kind, segments }, kind !== "fatal_error");
  });
}
