import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const HALF_AN_HOUR = 30 * 60_000;

export default defineConfig({
  root: fileURLToPath(new URL('../..', import.meta.url)),
  test: {
    include: ['test/lab/scenarios/*.lab.ts'],
    // One lab at a time: each guest wants a processor.
    fileParallelism: false,
    testTimeout: HALF_AN_HOUR,
    hookTimeout: HALF_AN_HOUR,
    reporters: ['verbose'],
  },
});
