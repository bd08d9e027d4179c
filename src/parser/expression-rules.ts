// Grammar rules for expressions. Chevrotain runs each rule once with dummy values to record the grammar, so code that
// inspects a result is wrapped in ACTION. Alternatives are selected by one token of lookahead and by gates.
import { EmbeddedActionsParser, type IToken } from "chevrotain";
import { joinSpans } from "./diagnostic.js";
import { createWord } from "./lexer.js";
import { checkTupleLength } from "./limits.js";
import { groupOperators, type InfixOperator, type Operand, type PrefixOperator } from "./operators.js";
import type { Expression, Index, Located, Word } from "./syntax-tree.js";
import { getTokenSpan } from "./token-span.js";
import {
  DotDigits,
  Identifier,
  ImaginaryLiteral,
  IntLiteral,
  RealLiteral,
  TOKEN_CATEGORIES,
  getTokenType,
} from "./tokens.js";

export abstract class ExpressionRules extends EmbeddedActionsParser {
  /** Consumes the keyword or symbol `text`. `occurrence` is Chevrotain's index for repeated tokens in one rule. */
  protected consumeLiteral(text: string, occurrence = 0, expected?: string): IToken {
    return this.consume(occurrence, getTokenType(text), expected ? { ERR_MSG: expected } : undefined);
  }

  protected isAt(text: string, offset = 1): boolean {
    return this.LA(offset).image === text;
  }

  /** `<-` is not a token, because inside an expression `x<-1` is a comparison. */
  protected isAtArrowAssignment(): boolean {
    return this.isAt("<") && this.isAt("-", 2) && this.LA(2).startOffset === this.LA(1).startOffset + 1;
  }

  /** Sets `node.span` to the range from `first` to the last consumed token. */
  protected attachSpan<const Node extends object>(first: IToken, node: Node): Node & Located {
    return this.ACTION(() => Object.assign(node, { span: joinSpans(getTokenSpan(first), getTokenSpan(this.LA(0))) }));
  }

  protected parseName(occurrence = 0): Word {
    return createWord(this.consume(occurrence, Identifier));
  }

  /** Parses one or more comma-separated items. `expected` describes an item in error messages. */
  protected parseCommaList<Item>(parseItem: () => Item, expected: string): Item[] {
    const items: Item[] = [];
    this.AT_LEAST_ONE_SEP({ SEP: getTokenType(","), DEF: () => items.push(parseItem()), ERR_MSG: expected });
    return items;
  }

  /** A chain of conditionals is parsed iteratively, so that a long chain does not overflow the stack. */
  protected expression = this.RULE("expression", (startsStatement: boolean = false): Expression => {
    const branches: { first: IToken; test: Expression; thenBranch: Expression }[] = [];
    let first = this.LA(1);
    let last = this.SUBRULE(this.operation, { ARGS: [startsStatement] });
    this.MANY(() => {
      this.consumeLiteral("?");
      branches.push({ first, test: last, thenBranch: this.SUBRULE(this.expression) });
      this.consumeLiteral(":");
      first = this.LA(1);
      last = this.SUBRULE1(this.operation, { ARGS: [false] });
    });
    return branches.reduceRight(
      (elseBranch, { first, test, thenBranch }) =>
        this.attachSpan(first, { kind: "conditional", test, thenBranch, elseBranch }),
      last,
    );
  });

  private operation = this.RULE("operation", (startsStatement: boolean): Expression => {
    const operands = [this.SUBRULE(this.operand)];
    const operators: InfixOperator[] = [];
    this.MANY({
      GATE: () => !(startsStatement && this.isAtArrowAssignment()),
      DEF: () => {
        const operator = this.OR([
          { ALT: () => this.CONSUME(TOKEN_CATEGORIES.arithmetic_operator) },
          { ALT: () => this.CONSUME(TOKEN_CATEGORIES.logical_operator) },
        ]);
        operators.push(operator.image as InfixOperator);
        operands.push(this.SUBRULE1(this.operand));
      },
    });
    return this.ACTION(() => groupOperators(operands, operators));
  });

  /** An expression without comparisons or logical operators: inside a constraint, `>` is the closing bracket. */
  protected arithmetic = this.RULE("arithmetic", (): Expression => {
    const operands = [this.SUBRULE(this.operand)];
    const operators: InfixOperator[] = [];
    this.MANY(() => {
      operators.push(this.CONSUME(TOKEN_CATEGORIES.arithmetic_operator).image as InfixOperator);
      operands.push(this.SUBRULE1(this.operand));
    });
    return this.ACTION(() => groupOperators(operands, operators));
  });

  protected expressions = this.RULE("expressions", (): Expression[] =>
    this.parseCommaList(() => this.SUBRULE(this.expression), "an expression"),
  );

  private operand = this.RULE("operand", (): Operand => {
    const prefixes: Operand["prefixes"][number][] = [];
    this.MANY(() => {
      const token = this.CONSUME(TOKEN_CATEGORIES.prefix_operator);
      prefixes.push({ operator: token.image as PrefixOperator, span: getTokenSpan(token) });
    });
    const first = this.LA(1);
    let value = this.SUBRULE(this.primary);
    this.MANY1(() => {
      const base = value;
      value = this.OR([
        { ALT: () => this.attachSpan(first, { kind: "index", base, indices: this.SUBRULE(this.indices) }) },
        {
          ALT: () => {
            const position = Number(this.CONSUME(DotDigits).image.slice(1));
            return this.attachSpan(first, { kind: "project", base, position });
          },
        },
        {
          ALT: () => {
            this.consumeLiteral("'");
            return this.attachSpan(first, { kind: "transpose", operand: base });
          },
        },
      ]);
    });
    return { prefixes, value };
  });

  private indices = this.RULE("indices", (): Index[] => {
    this.consumeLiteral("[");
    const indices = [this.SUBRULE(this.index)];
    this.MANY(() => {
      this.consumeLiteral(",");
      indices.push(this.SUBRULE1(this.index));
    });
    this.consumeLiteral("]");
    return indices;
  });

  private index = this.RULE("index", (): Index => {
    const from = this.OPTION(() => this.SUBRULE(this.expression));
    const range = this.OPTION1((): Index => {
      this.consumeLiteral(":");
      return { kind: "range", hasColon: true, from, to: this.OPTION2(() => this.SUBRULE1(this.expression)) };
    });
    return range ?? (from ? { kind: "value", value: from } : { kind: "range", hasColon: false });
  });

  private primary = this.RULE("primary", (): Expression => {
    const first = this.LA(1);
    const createLiteral = (kind: "int" | "real" | "imaginary", token: IToken): Expression => ({
      kind,
      ...createWord(token),
    });
    const closeList = (kind: "array" | "row", elements: Expression[], closingBracket: string): Expression => {
      this.consumeLiteral(closingBracket);
      return this.attachSpan(first, { kind, elements });
    };
    return this.OR({
      ERR_MSG: "an expression",
      DEF: [
        { ALT: () => this.SUBRULE(this.nameOrCall) },
        { ALT: () => createLiteral("int", this.CONSUME(IntLiteral)) },
        { ALT: () => createLiteral("real", this.CONSUME(RealLiteral)) },
        { ALT: () => createLiteral("real", this.CONSUME(DotDigits)) },
        { ALT: () => createLiteral("imaginary", this.CONSUME(ImaginaryLiteral)) },
        { ALT: () => this.SUBRULE(this.parenthesesOrTuple) },
        {
          ALT: () => {
            this.consumeLiteral("{");
            return closeList("array", this.SUBRULE(this.expressions), "}");
          },
        },
        {
          ALT: () => {
            this.consumeLiteral("[");
            return closeList("row", this.OPTION(() => this.SUBRULE1(this.expressions)) ?? [], "]");
          },
        },
        {
          ALT: () => {
            this.consumeLiteral("target");
            this.consumeLiteral("(", 0, '"+=" or "()" after "target"');
            this.consumeLiteral(")");
            return this.attachSpan(first, { kind: "target" });
          },
        },
      ],
    });
  });

  private nameOrCall = this.RULE("name_or_call", (): Expression => {
    const first = this.LA(1);
    const name = this.parseName();
    const call = this.OPTION((): Expression => {
      let args: Expression[] = [];
      let hasBar = false;
      this.consumeLiteral("(");
      this.OPTION1(() => {
        const head = this.SUBRULE(this.expression);
        const tail = this.OPTION2(() =>
          this.OR([
            {
              ALT: () => {
                this.consumeLiteral(",");
                return this.SUBRULE(this.expressions);
              },
            },
            {
              ALT: () => {
                this.consumeLiteral("|");
                hasBar = true;
                return this.OPTION3(() => this.SUBRULE1(this.expressions));
              },
            },
          ]),
        );
        args = [head].concat(tail ?? []);
      });
      this.consumeLiteral(")");
      return this.attachSpan(first, { kind: "call", name, args, hasBar });
    });
    return call ?? { kind: "name", ...name };
  });

  private parenthesesOrTuple = this.RULE("parentheses_or_tuple", (): Expression => {
    const first = this.consumeLiteral("(");
    const operand = this.SUBRULE(this.expression);
    const elements = this.OPTION(() => {
      this.consumeLiteral(",");
      return [operand].concat(this.OPTION1(() => this.SUBRULE(this.expressions)) ?? []);
    });
    this.consumeLiteral(")");
    this.ACTION(() => checkTupleLength(elements ?? [], first));
    return this.attachSpan(first, elements ? { kind: "tuple", elements } : { kind: "parentheses", operand });
  });
}
