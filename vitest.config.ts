import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { skipReporter } from './test/support/skips.ts';
import { isSecondPass, pathWithAnsible } from './test/support/tools.ts';

/** These start servers and agents as processes, drive a browser, or run each case by hand as well. */
const END_TO_END = [
  'test/agent/{kubernetes,network}.test.ts',
  'test/api/{grain-path,operating,postman,without-namespaces}.test.ts',
  'test/cli/{agent,recover,serve,tutorial,commands/run}.test.ts',
  'test/differential/*.test.ts',
  'test/portal/{forms,journey,sso}.test.ts',
  'test/faults/{cloudformation,harness,kinds,playbooks,restart,workflows}.test.ts',
  'test/upgrade/shop.test.ts',
];

/** A file that the command line names runs whichever suite it is in. */
function selectTests() {
  if (isSecondPass) return selectSecondPass();
  if (process.env.SUITE === 'end-to-end') return { include: END_TO_END };
  const namesFiles = process.argv.some((word) => word.startsWith('test/'));
  return { include: ['test/**/*.test.ts'], exclude: namesFiles ? [] : END_TO_END };
}

/** Only the tests that depend on a release. Other files are not loaded, because many start a server as they load. */
function selectSecondPass() {
  const include = readdirSync('test', { recursive: true, encoding: 'utf8' })
    .map((name) => `test/${name}`)
    .filter((file) => file.endsWith('.test.ts'))
    .filter((file) => /(ansibles|helms|terraforms)InPass/.test(readFileSync(file, 'utf8')));
  return { include, testNamePattern: /\b2\.1\d\b|Helm 3|tofu/ };
}

export default defineConfig({
  test: {
    ...selectTests(),
    reporters: ['default', skipReporter],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/each-file.ts',
    // Loading the server takes seconds, so a worker does it once for all its files.
    isolate: false,
    env: { PATH: pathWithAnsible },
    // One more than CI has cores, so that a core has work while a test waits for a lease or a timeout.
    maxWorkers: 3,
    // The first keeps a worker small, as in src/cli/main.ts. The others spend less on garbage while every core is busy.
    execArgv: [
      '--liftoff-only',
      '--single-threaded-gc',
      '--min-semi-space-size=32',
      '--max-semi-space-size=32',
    ],
    // These only end a test that hangs, so they leave room for a slow and busy machine.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000 } },
  },
});
