import { existsSync } from 'node:fs';
import { readdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { evictUnused } from '../../../src/agent/workspace/evict.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { startAgent } from './start-agent.ts';

const writing = (text: string) => vi.fn((directory: string) => writeFile(join(directory, 'file'), text));
const textIn = (directory: string) => readFile(join(directory, 'file'), 'utf8');

async function createAgent() {
  const agentDirectory = await temporaryFolder();
  const open = async (options = {}) => (await createWorkspace({ agentDirectory, ...options })).workspace;
  return { agentDirectory, open };
}

test('of parallel runs one builds, and other keys and spaces get their own', async () => {
  const { open } = await createAgent();
  const build = writing('one');
  const runs = await Promise.all([open(), open(), open(), open()]);
  const paths = await Promise.all(runs.map((run) => run.cached({ key: '../k', build })));
  expect(new Set(paths).size).toBe(1);
  expect(build).toHaveBeenCalledOnce();
  expect(await textIn(await runs[0].cached({ key: 'other', build: writing('two') }))).toBe('two');
  const stranger = await open({ spaceId: 'other' });
  expect(await textIn(await stranger.cached({ key: '../k', build: writing('three') }))).toBe('three');
});

test.each(['fails', 'is aborted'])('a build that %s leaves nothing, and a waiter takes over', async (how) => {
  const { open } = await createAgent();
  const controller = new AbortController();
  const [first, second] = await Promise.all([open({ signal: controller.signal }), open()]);
  let waiter = Promise.resolve('');
  let draft = '';
  async function build(directory: string) {
    draft = directory;
    await writeFile(join(directory, 'half'), '');
    waiter = second.cached({ key: 'k', build: writing('whole') });
    if (how === 'fails') throw new Error('stopped');
    controller.abort(new Error('stopped'));
  }
  await expect(first.cached({ key: 'k', build })).rejects.toThrow('stopped');
  expect(await readdir(await waiter)).toEqual(['file']);
  expect(existsSync(draft)).toBe(false);
});

test('an expired entry is replaced, and removed once its last user has ended', async () => {
  const { open } = await createAgent();
  const [user, renewer, later] = await Promise.all([open(), open(), open()]);
  const entry = { key: 'k', maxAgeSeconds: 3600 };
  const old = await user.cached({ ...entry, build: writing('old') });
  await utimes(old, 0, 0);
  const renewed = await renewer.cached({ ...entry, build: writing('new') });
  await renewer.close();
  expect([await textIn(old), await textIn(renewed)]).toEqual(['old', 'new']);
  await user.close();
  expect(existsSync(old)).toBe(false);
  expect(await later.cached({ ...entry, build: writing('newer') })).toBe(renewed);
});

test('a run waits for a build in another process, can be cancelled meanwhile, and takes over when that dies', async () => {
  const { agentDirectory, open } = await createAgent();
  const other = startAgent({ agentDirectory, runs: [[{ key: 'k', build: 'echo building; sleep 200' }]] });
  await expect.poll(other.log).toContain('building');
  const controller = new AbortController();
  const [patient, impatient] = await Promise.all([open(), open({ signal: controller.signal })]);
  const build = writing('mine');
  const waiting = patient.cached({ key: 'k', build });
  const cancelled = impatient.cached({ key: 'k', build });
  await patient.cached({ key: 'another', build: writing('') });
  controller.abort(new Error('cancelled'));
  await expect(cancelled).rejects.toThrow('cancelled');
  expect(build).not.toHaveBeenCalled();
  other.kill();
  expect(await textIn(await waiting)).toBe('mine');
});

test('what no run has used for long is evicted and built again, and what a run holds stays', async () => {
  const { agentDirectory, open } = await createAgent();
  const env = { PATH: process.env.PATH };
  const [over, going] = await Promise.all([open(), open()]);
  const unused = await over.cached({ key: 'unused', build: writing('one') });
  const context = await going.cached({ key: 'held', build: writing('two') });
  await over.close();
  await evictUnused(agentDirectory, env, Date.now() - 60_000);
  expect(existsSync(unused)).toBe(true);
  await evictUnused(agentDirectory, env, Infinity);
  expect([unused, context].map(existsSync)).toEqual([false, true]);
  expect(await textIn(await going.cached({ key: 'unused', build: writing('three') }))).toBe('three');
});
