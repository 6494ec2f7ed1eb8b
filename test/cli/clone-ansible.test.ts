import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { withCloneAnsible } from '../../src/cli/clone-ansible.ts';
import { temporaryDirectory } from '../support/server.ts';

test("the clone's Ansible goes last on a PATH that has none, and on no other", async () => {
  const [tools, own] = await Promise.all([temporaryDirectory(), temporaryDirectory()]);
  const install = async (bin: string) => {
    await mkdir(bin, { recursive: true });
    await writeFile(join(bin, 'ansible-playbook'), '', { mode: 0o755 });
  };
  expect(await withCloneAnsible(own, tools)).toBe(own);
  await install(join(tools, 'ansible/bin'));
  expect(await withCloneAnsible(own, tools)).toBe([own, join(tools, 'ansible/bin')].join(delimiter));
  await install(own);
  expect(await withCloneAnsible(own, tools)).toBe(own);
});
