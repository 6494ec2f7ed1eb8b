import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { defaultAnsible } from '../../support/tools.ts';

const loop = `
import json, types
from grainyard_places import says
results = [types.SimpleNamespace(skipped=True, failed=False), {"skipped": True}]
print(json.dumps([[says(result, flag) for flag in ("skipped", "failed", "unreachable")] for result in results]))
`;

test("a loop item's result reads the same as an object, as ansible-core 2.21 has it, and as a dict", async () => {
  const { stdout } = await execa(join(defaultAnsible.bin, 'python3'), ['-B', '-c', loop], {
    cwd: new URL('../../../src/grains/ansible/plugins/callback', import.meta.url),
  });
  expect(JSON.parse(stdout)).toEqual(Array(2).fill([true, false, false]));
});
