// Finds whether an access touches only the row of an array that belongs to the current iteration of a loop.
import { fromLinearForm, toLinearForm } from "../linear-form.js";
import { int, isConstant, type Node } from "../node.js";
import { add, and, le, mul, sub } from "../operators.js";

/** Returns ints for which `node` equals `quotient * divisor + remainder`, with the terms that visibly divide in the first. */
function divideSymbolically(node: Node, divisor: Node): { quotient: Node; remainder: Node } {
  const [form, divisorForm] = [toLinearForm(node), toLinearForm(divisor)];
  let quotient = int(0);
  for (const [atom, factor] of form.terms) {
    const atomQuotient = isConstant(divisor)
      ? factor % divisor.value === 0 && mul(factor / divisor.value, atom)
      : divideProduct(atom, factor, divisor);
    if (!atomQuotient) continue;
    quotient = add(quotient, atomQuotient);
    form.terms.delete(atom);
  }
  const [leadingAtom] = divisorForm.terms.keys();
  const ratio = leadingAtom
    ? (form.terms.get(leadingAtom) ?? 0) / divisorForm.terms.get(leadingAtom)!
    : form.offset / divisorForm.offset;
  const multiple = Number.isInteger(ratio) ? ratio : 0;
  return { quotient: add(quotient, multiple), remainder: sub(fromLinearForm(form), mul(multiple, divisor)) };
}

function divideProduct({ op, args }: Node, factor: number, divisor: Node): Node | undefined {
  for (const [position, operand] of op === "mul" ? args.entries() : []) {
    const quotient = divideExactly(operand, divisor);
    if (quotient) return mul(factor, mul(quotient, args[1 - position]));
  }
  return undefined;
}

/** Returns `node / divisor` if the int `node` is a multiple of `divisor` by its form. */
export function divideExactly(node: Node, divisor: Node): Node | undefined {
  const { quotient, remainder } = divideSymbolically(node, divisor);
  return isConstant(remainder, 0) ? quotient : undefined;
}

/** An allocation of `rowCount * width` elements. */
export interface RowArray {
  readonly pointer: Node;
  readonly rowCount: Node;
  readonly width: Node;
}

/** The address is `pointer + row + rowCount * column` if `isColumnMajor`, or else `pointer + row * width + column`. */
export interface RowAccess {
  readonly isColumnMajor: boolean;
  readonly column: Node;
  /** A bool that is true if the access, when it is within the array, is within the row. */
  readonly isInRow: Node;
}

/** Matches an access to `length` elements at `address`, given that `row` is between 0 and `rowCount` - 1. */
export function matchRowAccess(
  { pointer, rowCount, width }: RowArray,
  row: Node,
  address: Node,
  length: Node,
): RowAccess | undefined {
  const offset = sub(address, pointer);
  const rowMajorColumn = sub(offset, mul(width, row));
  const isRowMajor = isConstant(width, 1)
    ? isConstant(rowMajorColumn, 0)
    : divideSymbolically(offset, row).quotient === width;
  if (isRowMajor) {
    const isInRow = and(le(0, rowMajorColumn), le(add(rowMajorColumn, length), width));
    return isConstant(isInRow, 0) ? undefined : { isColumnMajor: false, column: rowMajorColumn, isInRow };
  }
  const column = isConstant(length, 1) && !isConstant(width, 1) && divideExactly(sub(offset, row), rowCount);
  return column ? { isColumnMajor: true, column, isInRow: and() } : undefined;
}
