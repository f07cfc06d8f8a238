import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,apps,tools}/**/*.test.ts'],
    pool: 'forks', // The native TensorFlow binding cannot be loaded in worker threads.
    // By default a core is left free, which on two cores is half of them. Small tensors gain nothing from threads.
    maxWorkers: '100%',
    env: { TF_NUM_INTRAOP_THREADS: '1' },
    testTimeout: 240_000,
    hookTimeout: 600_000,
  },
});
