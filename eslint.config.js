import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";
import { importsRule } from "./scripts/eslint-layers.ts";

export default defineConfig(
  { ignores: ["dist", "**/*.generated.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    // Published coefficients keep all their digits.
    rules: {
      "no-loss-of-precision": "off",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["src/**"],
    plugins: { layers: { rules: { imports: importsRule } } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "layers/imports": "error",
    },
  },
  {
    files: ["test/**"],
    rules: {
      "@typescript-eslint/no-explicit-any": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc']",
          message: "A property is checked asynchronously, so return or await it.",
        },
      ],
    },
  },
);
