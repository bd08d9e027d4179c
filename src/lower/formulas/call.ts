// Applies one of the library's scalar functions: as a call in the readable form, and otherwise inline.
import { bool, real, type Node } from "../../ir/node.js";
import { detach, select, toReal, type Operand } from "../../ir/operators.js";
import { CALLER_LOCATION } from "../../ir/statement.js";
import { Emitter } from "../emitter.js";
import { callScalarFunction, type ScalarArgument } from "../scalar-procedures.js";
import { expandFormula, formulasByName, type FormulaOptions } from "./inline.js";
import { getDropCondition, type SummandLowerer } from "./stable-form.js";
import { splitSummands } from "./summands.js";
import type { Formula, FormulaTerm } from "./syntax.js";

/** True for formulas such as `exp` and `inv`, which are more readable as JavaScript's own operations. */
function isOneOperation(name: string, { body: [step, ...rest] }: Formula): boolean {
  const isAtom = (term: FormulaTerm): boolean => !Array.isArray(term);
  if (rest.length > 0 || step[0] !== "return" || formulasByName.has(`${name}_partials`)) return false;
  const [operator, ...operands] = isAtom(step[1]) ? [""] : (step[1] as readonly [string, ...FormulaTerm[]]);
  return !formulasByName.has(operator) && operands.every(isAtom);
}

/** For each summand of a density, and then for any stable form, the condition under which it is dropped. */
function findDropConditions(formula: Formula, lowerSummand: SummandLowerer): Node[] {
  const { summands, stable } = splitSummands(formula);
  return [...summands, ...(stable ? [stable] : [])].map(({ argumentIndices }) =>
    getDropCondition(lowerSummand, argumentIndices),
  );
}

function callFormula(emitter: Emitter, name: string, formula: Formula, values: Node[], options: FormulaOptions): Node {
  const dropConditions = options.lowerSummand ? findDropConditions(formula, options.lowerSummand) : [];
  const isDroppable = dropConditions.map((condition) => condition !== bool(false));
  const propto = dropConditions.find((_, index) => isDroppable[index]);
  const args = values.map((value, index): ScalarArgument => {
    const isActive = emitter.isDifferentiated && detach(value) !== value && !options.isData?.[index];
    return { name: formula.parameters[index], value, isActive };
  });
  const stanName = name.replace(/\$\d+$/, "");
  return callScalarFunction(emitter.ir, emitter.procedureCache, {
    name: propto ? stanName.replace(/_lp([dm]f)$/, "_lup$1") : stanName,
    key: JSON.stringify([name, propto && isDroppable]),
    origin: "library",
    resultKind: "real",
    args: propto ? [...args, { name: "propto", value: propto }] : args,
    location: emitter.sourceLocation,
    lowerBody(ir, parameters, isDifferentiated) {
      const inner = new Emitter(ir, CALLER_LOCATION, isDifferentiated, emitter.procedureCache, stanName);
      const operands = args.map(({ isActive }, index) => (isActive ? parameters[index] : detach(parameters[index])));
      let summandIndex = 0;
      const lowerSummand = (computeTerm: () => Node): Node =>
        isDroppable[summandIndex++] ? select(parameters.at(-1)!, real(0), computeTerm()) : computeTerm();
      return expandFormula(inner, name, operands, {
        lowerSummand: options.lowerSummand && lowerSummand,
        isReadable: true,
      });
    },
  });
}

/** The value of a formula or special function of the library. */
export function applyFormula(
  emitter: Emitter,
  name: string,
  args: readonly Operand[],
  options: FormulaOptions = {},
): Node {
  const formula = formulasByName.get(name);
  const isCalled = emitter.isReadable && formula?.result === "real" && !isOneOperation(name, formula);
  return isCalled
    ? callFormula(emitter, name, formula, args.map(toReal), options)
    : expandFormula(emitter, name, args, options);
}
