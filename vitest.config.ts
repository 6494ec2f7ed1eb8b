import { defineConfig } from 'vitest/config';
import { pathWithAnsible } from './test/support/tools.ts';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/each-file.ts',
    // Loading the server takes seconds, so a worker does it once for all its files.
    isolate: false,
    env: { PATH: pathWithAnsible },
    maxWorkers: 2,
    // These only end a test that hangs, so they leave room for a slow and busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
