// Many small cases compile several times faster as branches of one program, which its data choose between.

/** Cases are numbered from here, since `bind` compiles anew for each small int. */
export const FIRST_CASE = 100;

export const splitIntoBatches = <T>(items: readonly T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, k) => items.slice(k * size, (k + 1) * size));

/** Runs the statement that the int `chosen` names. */
export const formatBranches = (statements: readonly string[], first = FIRST_CASE) =>
  statements.map((statement, k) => `if (chosen == ${first + k}) ${statement}`).join("\n");
