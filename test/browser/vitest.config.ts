import { defineConfig } from "vitest/config";

// These need Chromium, so `npm test` leaves them to `npm run test:browser`.
export default defineConfig({
  test: { include: ["test/browser/*.chromium.ts"], maxWorkers: 1, testTimeout: 120_000, hookTimeout: 120_000 },
});
