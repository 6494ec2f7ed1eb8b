import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isFree, tryLock } from '../src/file-lock.ts';
import { temporaryFolder } from './support/grain.ts';

const env = { PATH: process.env.PATH ?? '' };

test('a path is free unless it is locked, and asking leaves it free', async () => {
  const folder = await temporaryFolder();
  const file = join(folder, 'lock');
  expect([await isFree(folder, env), await isFree(file, env)]).toEqual([true, true]);
  const lock = await tryLock(file);
  expect([await isFree(file, env), await tryLock(file)]).toEqual([false, undefined]);
  lock?.release();
  expect([await isFree(file, env), await isFree(file, env)]).toEqual([true, true]);
});
