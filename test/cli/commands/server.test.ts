import { writeFile } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { blueprint, shellGrain } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { startTestServer, temporaryDirectory } from '../../support/server.ts';

const server = await startTestServer({ isolation: 'off' });
const mended = `${await temporaryDirectory()}/mended`;
const wrongToken = `${mended}-token`;
await writeFile(wrongToken, 'not-the-token');
const approvals = [{ name: 'budget', channels: [{ type: 'user', users: ['ops@example.com'] }] }];
const space = await server.createSpace({
  'blueprints/web.yaml': blueprint({
    inputs: { word: { type: 'string' }, key: { type: 'string', sensitive: true, default: 'a-long-secret' } },
    outputs: { word: { value: '{{ .inputs.word }}' }, key: { value: '{{ .inputs.key }}' } },
    grains: {
      first: shellGrain(`printf '\\033[31mred\\033[2J\\n'; test -e ${mended}`),
      second: { ...shellGrain('echo two', { dependsOn: 'first' }), approvals },
    },
  }),
});
vi.stubEnv('GRAINYARD_URL', server.url());
vi.stubEnv('GRAINYARD_TOKEN', server.token);
vi.stubEnv('GRAINYARD_SPACE', space.name);

test('an environment is launched, mended, approved, read and ended by its name, in plain text', async () => {
  const launched = await grainyard('launch', 'web', '--name', 'one', '-i', 'word=a=\x1b[2Jb', '--wait');
  expect(launched.code).toBe(1);
  expect(launched.stderr).toMatch(/first +Failed.*second +Blocked.*exit code 1.*\| red\n/s);
  expect(launched.stdout + launched.stderr).not.toContain('\x1b');

  await writeFile(mended, '');
  const retried = await grainyard('retry', 'one', '--wait', '--json');
  expect([retried.code, retried.json().approvals]).toMatchObject([3, [{ name: 'budget' }]]);
  expect((await grainyard('approve', 'one')).code).toBe(0);
  expect((await grainyard('logs', '-f', 'one')).stdout).toMatch(/first {2}\| red\n.*second \| two\n/s);
  const lines = (await grainyard('logs', 'one', 'second', '--json')).stdout.trim().split('\n');
  expect(JSON.parse(lines.at(-1)!)).toMatchObject({ grain: 'second', phase: 'deploy', line: 'two' });

  expect(await grainyard('status', 'one')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/second +shell +Deployed/),
  });
  expect((await grainyard('outputs', 'one')).stdout).toMatch(/^word: a=b\nkey: \W+\n$/);
  expect((await grainyard('outputs', 'one', 'key', '--reveal')).stdout).toBe('a-long-secret\n');
  expect((await grainyard('outputs', 'one', '--json')).json().word).toBe('a=\x1b[2Jb');
  expect((await grainyard('list')).stdout).toMatch(/one +web +Active/);
  expect((await grainyard('end', 'one', '--wait', '--json')).json().status).toBe('Ended');
  expect((await grainyard('list', '--json')).json()).toEqual([]);
});

test('a name that two live environments share is refused, and their ids work', async () => {
  const launch = async () =>
    (await grainyard('launch', 'web', '--name', 'twin', '-i', 'word=x')).stdout.trim();
  const ids = [await launch(), await launch()];
  expect(await grainyard('end', 'twin')).toMatchObject({ code: 2, stderr: expect.stringContaining(ids[0]) });
  expect((await grainyard('status', ids[1], '--json')).json().id).toBe(ids[1]);
});

test.each([
  [['status', 'twi'], 2, 'environment_not_found'],
  [['launch', 'web', '-i', 'word'], 2, 'invalid_argument'],
  [['list', '--space', 'none'], 2, 'space_not_found'],
  [['list', '--token-file', wrongToken], 4, expect.any(String)],
])('a mistake has its exit code and its JSON (%#)', async (args, code, problem) => {
  const result = await grainyard(...args, '--json');
  expect([result.code, result.json().errors[0].code]).toEqual([code, problem]);
});
