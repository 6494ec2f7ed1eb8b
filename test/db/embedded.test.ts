import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { startEmbeddedPostgres } from '../../src/db/embedded/postgres.ts';
import { query } from '../support/database.ts';

let scratch: string;
let directory: string;
let started: { stop(): Promise<void> }[];

beforeEach(async () => {
  scratch = await mkdtemp(path.join(tmpdir(), 'grainyard-embedded-'));
  directory = path.join(scratch, "it's privé");
  started = [];
});

afterEach(async () => {
  vi.unstubAllEnvs();
  for (const postgres of started) await postgres.stop();
  await rm(scratch, { recursive: true });
});

async function start() {
  const postgres = await startEmbeddedPostgres(directory);
  started.push(postgres);
  return postgres;
}

const lockFile = () => path.join(directory, 'data/postmaster.pid');

test('the cluster is UTF-8, wants its password, and keeps its data over a restart', async () => {
  const first = await start();
  await query(first.url, "CREATE TABLE kept AS SELECT upper('é') AS letter");
  const guess = Object.assign(new URL(first.url), { password: 'password' });
  await expect(query(guess.href, 'SELECT')).rejects.toThrow('password authentication failed');
  await first.stop();
  await expect(stat(lockFile())).rejects.toThrow('ENOENT');

  expect(await query((await start()).url, 'TABLE kept')).toEqual([{ letter: 'É' }]);
});

test('a Postgres left running by an earlier start is replaced', async () => {
  const leftover = await start();
  await query(leftover.url, 'CREATE TABLE kept AS SELECT 1 AS one');
  expect(await query((await start()).url, 'TABLE kept')).toEqual([{ one: 1 }]);
  await expect(leftover.failure).resolves.toMatchObject({ problems: [{ code: 'embedded_postgres_failed' }] });
});

test('a stale lock file whose process number was reused neither stops the start nor harms that process', async () => {
  const first = await start();
  const lock = await readFile(lockFile(), 'utf8');
  await first.stop();
  const bystander = spawn('cat');
  onTestFinished(() => void bystander.kill());
  await writeFile(lockFile(), lock.replace(/^\d+/, String(bystander.pid)));

  expect(await query((await start()).url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  bystander.stdin.end();
  expect(await once(bystander, 'exit')).toEqual([0, null]);
});

test('a cluster that cannot start is refused with what Postgres said', async () => {
  await (await start()).stop();
  await writeFile(path.join(directory, 'data/PG_VERSION'), '99\n');
  await expect(start()).rejects.toThrow('database files are incompatible with server');
});

test('it starts under a 0700 directory without user namespaces, and again once they are back', async () => {
  const bin = path.join(scratch, 'bin');
  await mkdir(bin);
  await writeFile(path.join(bin, 'unshare'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  const first = await start();
  await query(first.url, 'CREATE TABLE kept AS SELECT 1 AS one');
  expect((await stat(lockFile())).uid).not.toBe(0);
  await first.stop();

  vi.unstubAllEnvs();
  expect(await query((await start()).url, 'TABLE kept')).toEqual([{ one: 1 }]);
});
