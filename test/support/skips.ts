import type { TestContext } from 'vitest';
import type { Reporter } from 'vitest/node';

/** Skips the test for other users. In CI it fails, so that the test is sure to run somewhere. */
export function needsRoot({ skip }: Pick<TestContext, 'skip'>) {
  if (process.getuid?.() === 0) return;
  if (process.env.CI) throw new Error('This test needs root, so CI must run the tests as root.');
  skip('needs root');
}

export function needsLinux({ skip }: Pick<TestContext, 'skip'>) {
  skip(process.platform !== 'linux', 'needs Linux');
}

/** Lists the tests that skipped themselves, each with its reason. Vitest's default reporter only counts them. */
export const skipReporter: Reporter = {
  onTestRunEnd(modules) {
    for (const test of modules.flatMap((module) => [...module.children.allTests('skipped')])) {
      const result = test.result();
      if (result.state === 'skipped' && result.note)
        console.log(`Skipped (${result.note}): ${test.module.relativeModuleId} > ${test.fullName}`);
    }
  },
};
