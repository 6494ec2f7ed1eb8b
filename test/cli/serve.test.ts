import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { createTestDatabase } from '../support/database.ts';

let scratch: string;
let dataDir: string;
let processes;

beforeEach(async () => {
  scratch = await mkdtemp(path.join(tmpdir(), 'grainyard-cli-'));
  dataDir = path.join(scratch, "it's $data");
  processes = [];
});

afterEach(async () => {
  for (const child of processes) child.kill('SIGTERM');
  await Promise.all(processes);
  await rm(scratch, { recursive: true });
});

/** With no agent, a launch is stored and no playbook runs. */
function spawnServe(flags: string[] = [], env = {}) {
  const serve = ['serve', '--data-dir', dataDir, '--port', '0', '--concurrency', '0', ...flags];
  const child = execa(process.execPath, ['dist/cli/main.js', ...serve], {
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
    detached: true,
    reject: false,
  });
  processes.push(child);
  return child;
}

async function startServe(env = {}) {
  const child = spawnServe([], env);
  const banner = await Promise.race([
    once(child.stdout, 'data').then(String),
    child.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  return { child, banner, url: new URL(/listening on (\S+)/.exec(banner)![1]) };
}

async function pasteCurlLine(banner: string, env = {}) {
  const { stdout } = await execa('sh', ['-c', /curl .*/.exec(banner)![0]], {
    env: { no_proxy: '*', ...env },
  });
  return JSON.parse(stdout);
}

const readToken = async () => (await readFile(path.join(dataDir, 'admin-token'), 'utf8')).trim();
const modeOf = async (name: string) => (await stat(path.join(dataDir, name))).mode & 0o777;
const postgresLock = () => path.join(dataDir, 'postgres/data/postmaster.pid');

test("the banner's curl line launches the example, and the launch survives kill -9", async () => {
  const first = await startServe();
  const token = await readToken();
  expect(first.banner).not.toContain(token);
  expect(await Promise.all(['.', 'admin-token', 'secret-key'].map(modeOf))).toEqual([0o700, 0o600, 0o600]);
  const { id } = await pasteCurlLine(first.banner);

  first.child.kill('SIGKILL');
  await expect.poll(() => existsSync(postgresLock())).toBe(false);
  const { url } = await startServe();
  const response = await fetch(new URL(`/api/spaces/default/environments/${id}`, url), {
    headers: { authorization: `Bearer ${token}` },
  });
  expect(await response.json()).toMatchObject({ details: { id, computed_status: 'Launching' } });
});

test('a second server is refused in one line, and Ctrl-C then stops the first cleanly', async () => {
  const { child, url } = await startServe();
  const elsewhere = path.join(scratch, 'elsewhere');
  const [sameDirectory, samePort] = await Promise.all([
    spawnServe(),
    spawnServe(['--data-dir', elsewhere, '--port', url.port]),
  ]);
  expect(sameDirectory).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^Another Grainyard.*$/),
  });
  expect(samePort).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/^.*the port is in use.*$/) });
  expect(existsSync(path.join(elsewhere, 'postgres'))).toBe(false);

  // A terminal signals the whole process group, and npm repeats the signal.
  process.kill(-child.pid!, 'SIGINT');
  child.kill('SIGINT');
  const { exitCode, stderr } = await child;
  expect(exitCode).toBe(0);
  expect(stderr).not.toMatch(/"level":[456]0/);
  expect(existsSync(postgresLock())).toBe(false);
});

test('the server exits with the cause when its embedded Postgres ends', async () => {
  const { child } = await startServe();
  process.kill(parseInt(await readFile(postgresLock(), 'utf8')), 'SIGINT');
  expect(await child).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('embedded Postgres stopped'),
  });
});

test('with a database and secrets given, none is made or stored', async () => {
  const token = { GRAINYARD_ADMIN_TOKEN: 'a-token-of-my-own-choosing' };
  const { child, banner } = await startServe({
    ...token,
    GRAINYARD_SECRET_KEY: 'ab'.repeat(32),
    DATABASE_URL: await createTestDatabase(),
  });
  expect(banner).not.toContain(token.GRAINYARD_ADMIN_TOKEN);
  expect(await pasteCurlLine(banner, token)).toHaveProperty('id');
  expect(
    ['postgres', 'admin-token', 'secret-key'].filter((name) => existsSync(path.join(dataDir, name))),
  ).toEqual([]);
  child.kill('SIGTERM');
  expect((await child).exitCode).toBe(0);
});

test('a damaged key is refused and left as it is', async () => {
  await mkdir(dataDir);
  await writeFile(path.join(dataDir, 'secret-key'), 'abc');
  expect(await spawnServe()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('must hold 64 hex digits'),
  });
  expect(await readFile(path.join(dataDir, 'secret-key'), 'utf8')).toBe('abc');
});
