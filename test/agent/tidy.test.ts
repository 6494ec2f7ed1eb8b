import { mkdir, readdir, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tidy } from '../../src/agent/housekeeping.ts';
import type { AgentRuntime } from '../../src/agent/runtime.ts';
import type { AgentApi } from '../../src/protocol/api.ts';
import { temporaryFolder } from '../support/grain.ts';

test('sources and sockets go after a day, and nothing else does', async () => {
  const directory = await temporaryFolder();
  await mkdir(join(directory, 'trees'));
  const old = ['old.socket', 'other', 'trees/old.tar.gz'];
  for (const name of [...old, 'new.socket', 'trees/new.tar.gz']) await writeFile(join(directory, name), '');
  for (const name of old) await utimes(join(directory, name), 0, 0);

  await tidy({} as AgentApi, { directory } as AgentRuntime, 0);
  const left = await readdir(directory, { recursive: true });
  expect(left.sort()).toEqual(['new.socket', 'other', 'trees', 'trees/new.tar.gz']);
});
