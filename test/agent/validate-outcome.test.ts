import { expect, test } from 'vitest';
import { validateOutcome } from '../../src/agent/validate-outcome.ts';
import { createMasker } from '../../src/masking/masker.ts';

test('a plan that is too long to store keeps its totals', () => {
  const summary = `${'  + resource\n'.repeat(50_000)}Plan: 50000 to add, 0 to change, 0 to destroy.`;
  const expected = { requiredOutputs: [], declaredOutputs: [], sensitiveOutputs: [] };
  const { plan } = validateOutcome(
    { outputs: {}, warnings: [], plan: { summary, saved: '' } },
    expected,
    createMasker([]),
  );
  expect(plan.summary.length).toBeLessThan(201_000);
  expect(plan.summary).toMatch(/^Plan: 50000 to add/m);
});
