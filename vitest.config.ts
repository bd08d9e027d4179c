import { defineConfig } from "vitest/config";

// Files share their modules, since importing the compiler takes longer than most of them run.
export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/global-setup.ts"],
    // Tests that import `src` run the sampler's WebAssembly with bounds checks.
    alias: [{ find: /\/engine\.generated\.js$/, replacement: "/engine.checked.generated.ts" }],
    setupFiles: ["test/setup.ts"],
    // Compiled modules would write to the user's own cache.
    env: { STANTS_DISABLE_CODE_CACHE: "1" },
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
