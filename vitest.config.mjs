import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,apps,tools}/**/*.test.ts'],
    pool: 'forks', // The native TensorFlow binding cannot be loaded in worker threads.
    testTimeout: 240_000,
    hookTimeout: 600_000,
  },
});
