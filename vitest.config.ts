import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/build.ts'],
    server: { deps: { external: [/\/\.cache\//] } },
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Most of a test's time is spent waiting for another process.
    maxWorkers: 3,
  },
});
