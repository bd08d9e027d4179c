// Grammar rules for types and declarations. They accept a superset of Stan: the checker, which can give better
// messages, validates the number of sizes and where constraints and initializers are allowed.
import type { IToken } from "chevrotain";
import { ExpressionRules } from "./expression-rules.js";
import type { Bound, Declaration, Declarator, Expression, SizedType, UnsizedType } from "./syntax-tree.js";
import { TOKEN_CATEGORIES } from "./tokens.js";

export abstract class DeclarationRules extends ExpressionRules {
  /** A one-element tuple has a trailing comma. `parseElement` takes Chevrotain's occurrence index. */
  private parseTupleElements<Element>(parseElement: (occurrence: number) => Element): Element[] {
    this.consumeLiteral("tuple");
    this.consumeLiteral("(");
    const head = parseElement(1);
    this.consumeLiteral(",");
    const tail = this.OPTION9(() => this.parseCommaList(() => parseElement(2), "a type"));
    this.consumeLiteral(")");
    return [head].concat(tail ?? []);
  }

  protected declaration = this.RULE("declaration", (): Declaration => {
    const first = this.LA(1);
    const type = this.SUBRULE(this.sizedType);
    const declarators = this.parseCommaList(() => this.SUBRULE(this.declarator), "a name");
    this.consumeLiteral(";");
    return this.attachSpan(first, { kind: "declare", type, declarators });
  });

  private declarator = this.RULE("declarator", (): Declarator => {
    const first = this.LA(1);
    const name = this.parseName();
    const trailingSizes = this.OPTION(() => this.SUBRULE(this.sizes)) ?? [];
    const value = this.OPTION1(() => {
      this.consumeLiteral("=");
      return this.SUBRULE(this.expression);
    });
    return this.attachSpan(first, { name, trailingSizes, value });
  });

  private sizedType = this.RULE("sized_type", (): SizedType => {
    const first = this.LA(1);
    const sizes = this.OPTION(() => {
      this.consumeLiteral("array");
      return this.SUBRULE(this.sizes);
    });
    const element = this.SUBRULE(this.sizedElement);
    return sizes ? this.attachSpan(first, { kind: "array", sizes, element }) : element;
  });

  private sizedElement = this.RULE("sized_element", (): SizedType => {
    const first = this.LA(1);
    const createNamedType = ({ image }: IToken, bounds: Bound[] | undefined, sizes: Expression[]): SizedType =>
      this.attachSpan(first, { kind: "named", name: image, bounds: bounds ?? [], sizes });
    const bounds = (occurrence: number): Bound[] | undefined =>
      this.option(occurrence, () => this.subrule(occurrence, this.bounds));
    const parseElement = (occurrence: number): SizedType => this.subrule(occurrence, this.sizedType);
    return this.OR({
      ERR_MSG: "a type",
      DEF: [
        { ALT: () => createNamedType(this.CONSUME(TOKEN_CATEGORIES.scalar_type), bounds(0), []) },
        {
          ALT: () =>
            createNamedType(this.CONSUME(TOKEN_CATEGORIES.container_type), bounds(1), this.SUBRULE(this.sizes)),
        },
        { ALT: () => createNamedType(this.CONSUME(TOKEN_CATEGORIES.constrained_type), [], this.SUBRULE1(this.sizes)) },
        { ALT: () => this.attachSpan(first, { kind: "tuple", elements: this.parseTupleElements(parseElement) }) },
      ],
    });
  });

  private sizes = this.RULE("sizes", (): Expression[] => {
    this.consumeLiteral("[", 0, 'a size in "[" and "]"');
    const sizes = this.SUBRULE(this.expressions);
    this.consumeLiteral("]");
    return sizes;
  });

  private bounds = this.RULE("bounds", (): Bound[] => {
    this.consumeLiteral("<");
    const bounds = this.parseCommaList(() => {
      const name = this.parseName();
      this.consumeLiteral("=");
      return { name, value: this.SUBRULE(this.arithmetic) };
    }, '"lower", "upper", "offset" or "multiplier"');
    this.consumeLiteral(">");
    return bounds;
  });

  protected unsizedType = this.RULE("unsized_type", (): UnsizedType => {
    const first = this.LA(1);
    const createArrayType = (
      element: UnsizedType,
      rank: number | undefined,
      isDeprecatedSyntax: boolean,
    ): UnsizedType => (rank ? this.attachSpan(first, { kind: "array", rank, element, isDeprecatedSyntax }) : element);
    return this.OR({
      ERR_MSG: "a type",
      DEF: [
        {
          ALT: () => {
            this.consumeLiteral("array");
            const rank = this.SUBRULE(this.rank);
            return createArrayType(this.SUBRULE(this.unsizedElement), rank, false);
          },
        },
        {
          ALT: () => {
            const element = this.SUBRULE1(this.unsizedElement);
            const trailingRank = this.OPTION(() => this.SUBRULE1(this.rank));
            return createArrayType(element, trailingRank, true);
          },
        },
      ],
    });
  });

  private unsizedElement = this.RULE("unsized_element", (): UnsizedType => {
    const first = this.LA(1);
    const parseElement = (occurrence: number): UnsizedType => this.subrule(occurrence, this.unsizedType);
    return this.OR({
      ERR_MSG: "a type",
      DEF: [
        {
          ALT: () => this.attachSpan(first, { kind: "named", name: this.CONSUME(TOKEN_CATEGORIES.scalar_type).image }),
        },
        {
          ALT: () =>
            this.attachSpan(first, { kind: "named", name: this.CONSUME(TOKEN_CATEGORIES.container_type).image }),
        },
        { ALT: () => this.attachSpan(first, { kind: "tuple", elements: this.parseTupleElements(parseElement) }) },
      ],
    });
  });

  private rank = this.RULE("rank", (): number => {
    let rank = 1;
    this.consumeLiteral("[");
    this.MANY(() => {
      this.consumeLiteral(",");
      rank++;
    });
    this.consumeLiteral("]");
    return rank;
  });
}
