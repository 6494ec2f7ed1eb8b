import { readFile, rm, writeFile } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { ansibleGrain, blueprint, playbook, shellGrain } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { startTestServer, temporaryDirectory } from '../../support/server.ts';

const server = await startTestServer({ isolation: 'off' });
const directory = await temporaryDirectory();
const withVersion = (grains: object) =>
  blueprint({ inputs: { v: { default: '1' } }, outputs: { v: { value: '{{ .inputs.v }}' } }, grains });
const space = await server.createSpace({
  'site.yaml': playbook({ name: 'Configure', copy: { dest: `${directory}/conf`, content: '{{ v }}\n' } }),
  'blueprints/web.yaml': withVersion({
    web: ansibleGrain('site.yaml', { inputs: [{ v: '{{ .inputs.v }}' }] }),
  }),
  'blueprints/app.yaml': withVersion({
    app: shellGrain(`test ! -e ${directory}/broken-{{ .inputs.v }}`, {
      actions: {
        backup: {
          commands: [{ name: 'copy', command: 'echo copying; export KEPT=$keep', outputs: ['KEPT'] }],
          parameters: { keep: { type: 'number', default: 7 } },
        },
        hold: { commands: [`until test -e ${directory}/go; do sleep 0.05; done; false`] },
      },
    }),
  }),
  'blueprints/parts.yaml': withVersion({ old: shellGrain('echo made', { destroy: 'echo unmade' }) }),
});
vi.stubEnv('GRAINYARD_URL', server.url());
vi.stubEnv('GRAINYARD_TOKEN', server.token);
vi.stubEnv('GRAINYARD_SPACE', space.name);

const launch = async (name: string) => (await grainyard('launch', name, '--wait', '--json')).json().id;

test('a preview shows a diff as plain text and changes nothing, and drift has its own exit code', async () => {
  const id = await launch('web');
  const preview = await grainyard('preview', id, '-i', 'v=\x1b[2J2');
  expect(preview.stdout).toMatch(/~ web: change\n {2}localhost\n {4}Configure\n.*-1\n +\+2\n.*1 to change/s);
  expect([preview.code, preview.stdout.includes('\x1b')]).toEqual([0, false]);
  expect(await readFile(`${directory}/conf`, 'utf8')).toBe('1\n');

  await writeFile(`${directory}/conf`, 'by hand');
  expect(await grainyard('drift', id)).toMatchObject({
    code: 5,
    stdout: 'web\n  localhost\n    Configure\n',
  });
  await grainyard('drift', id, '--schedule', '0 6 1 1 *');
  await server.call('PUT', `${space.path}/environments/${id}/protection`, { enabled: true });
  expect((await grainyard('status', id)).stdout).toMatch(/protected.*found drift.*Configure.*"0 6 1 1 \*"/s);
  expect((await grainyard('drift', id, '--no-schedule', '--json')).json().cron).toBeNull();

  const phases = async (...flags: string[]) =>
    (await grainyard('logs', id, ...flags)).stdout.match(/(?<=^--- )\w+(?=,)/gm);
  expect([await phases(), await phases('--all')]).toEqual([['deploy'], ['deploy', 'preview', 'drift_check']]);
  const changes = async (...flags: string[]) => (await grainyard('changes', '--json', ...flags)).json();
  expect(await changes(id, '--since', '1h')).toMatchObject([{ target: 'localhost', summary: 'Configure' }]);
  expect(await changes('--until', '1h')).toEqual([]);
});

test('an update that removes a grain needs the flag, and its review waits for approve', async () => {
  const id = await launch('parts');
  await space.repository.commit({
    'blueprints/parts.yaml': withVersion({ fresh: shellGrain('echo fresh') }),
  });
  const update = (...flags: string[]) => grainyard('update', id, '--latest', '--review', ...flags);
  expect(await update()).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --allow-removal.') });
  expect(await update('--allow-removal', '--comment', 'Swap')).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/1 to add, 1 to remove.*grainyard approve/s),
  });
  const queued = await grainyard('drift', id, '--json');
  expect([queued.code, queued.json().status]).toEqual([3, 'queued']);

  expect(await grainyard('approve', id, '--wait')).toMatchObject({ code: 0, stdout: 'v: 1\n' });
  expect((await grainyard('history', id, queued.json().id, '--wait')).code).toBe(0);
  expect((await grainyard('logs', id, 'old')).stdout).toMatch(/\nmade\n.*\nunmade\n/s);
  expect((await grainyard('history', id)).stdout).toMatch(
    /drift_check.*\n.*update +succeeded +2 .*"Swap"\n.*launch/,
  );
});

test('each rollback goes one deployed revision further back, and one that failed is tried again', async () => {
  const id = await launch('app');
  const update = async (v: string, ...flags: string[]) =>
    (await grainyard('update', id, '-i', `v=${v}`, ...flags)).code;
  const rollBack = async () => {
    const { code, stdout } = await grainyard('rollback', id);
    return stdout.trim() || code;
  };
  await writeFile(`${directory}/broken-bad`, '');
  expect([await update('2'), await update('bad'), await update('3'), await update('3')]).toEqual([
    0, 1, 0, 0,
  ]);
  await grainyard('preview', id, '-i', 'v=previewed');
  await update('denied', '--review');
  await grainyard('approve', id, '--deny');

  await writeFile(`${directory}/broken-2`, '');
  expect(await rollBack()).toBe(1);
  await rm(`${directory}/broken-2`);
  expect([await rollBack(), await rollBack(), await rollBack()]).toEqual(['v: 2', 'v: 1', 2]);
});

test("an action prints its outputs, and its exit code is its own and not the environment's", async () => {
  const id = await launch('app');
  expect((await grainyard('action', id)).stdout).toMatch(/backup, on app\n +--input keep=NUMBER +default: 7/);
  const held = (await grainyard('action', id, 'hold', '--no-wait')).stdout.trim();
  const backup = grainyard('action', id, 'backup', '-i', 'keep=14');
  const environment = server.environmentAt(space.path, id);
  await expect.poll(() => environment.operations('?kind=action')).toHaveLength(2);
  await writeFile(`${directory}/go`, '');
  expect(await backup).toMatchObject({ code: 0, stdout: 'KEPT: 14\n' });

  const failed = await grainyard('history', id, held, '--wait', '--json');
  expect([failed.code, failed.json().environment.status]).toEqual([1, 'Active']);
  expect((await grainyard('logs', '-f', id, '--operation', held)).stdout).not.toContain('copying');
});

test.each([
  ['changes', '--since', 'yesterday'],
  ['rollback', 'any', 'first'],
  ['drift', 'any', 'web', '--schedule', '0 6 * * *'],
  ['action', 'any', '--playbook', 'site.yaml'],
  ['action', 'any', '-i', 'keep=1'],
])('a mistaken argument is refused before any request (%#)', async (...args) => {
  const { code, json } = await grainyard(...args, '--json');
  expect([code, json().errors[0].code]).toEqual([2, 'invalid_argument']);
});
