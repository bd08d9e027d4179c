import { expect, test } from "vitest";
import { compile } from "../../src/platform/node/compile.js";

async function capturePrint(expression: string) {
  const lines: string[] = [];
  const program = await compile(`transformed data { print(${expression}); }`);
  program.bind({}, { print: (line) => lines.push(line) });
  return lines.join("\n");
}

// The expected text of each real is that of C's printf("%g").
test.each([
  ["1e15 / 3", "3.33333e+14"],
  ["[999999, 999999.5, 1e6, 1234567, 1e100, -2.5e-300]", "[999999,1e+06,1e+06,1.23457e+06,1e+100,-2.5e-300]"],
  ["[0.0001, 0.00009999999, 0.00001234, 0.1 + 0.2, 100]", "[0.0001,0.0001,1.234e-05,0.3,100]"],
  ["[100000.5, 100001.5, -1234565, 0.1234565, 1.015625]", "[100000,100002,-1.23456e+06,0.123456,1.01562]"],
  ["[0, -0.0, not_a_number(), positive_infinity(), negative_infinity()]", "[0,-0,nan,inf,-inf]"],
  ['2000000001, " ", {1234567, -7654321}', "2000000001 [1234567,-7654321]"],
  ["(1234567, 1234567.0, to_complex(1234567, 1))", "(1234567,1.23457e+06,(1.23457e+06,1))"],
  ['1234567, "int", 1234567.0, "int"', "1234567int1.23457e+06int"],
])("print(%s) writes %s", async (expression, expected) => {
  expect(await capturePrint(expression)).toBe(expected);
});

test.each(["reject", "fatal_error"])("%s formats its values as print does", async (statement) => {
  const program = await compile(`transformed data { ${statement}("x=", 1e15 / 3, " n=", 12345678); }`);
  expect(() => program.bind({})).toThrow("x=3.33333e+14 n=12345678");
});
