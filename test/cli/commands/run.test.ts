import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { blueprint, nestedGrain, shellGrain } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { createRepository } from '../../support/git.ts';
import { processesIn, spawnGrainyard } from '../../support/processes.ts';
import { temporaryDirectory } from '../../support/server.ts';

test('run takes uncommitted edits, keeps runs apart, and cancels on Ctrl-C; --local reaches what it left', async () => {
  const [dataDir, marks, library] = await Promise.all([1, 2, 3].map(temporaryDirectory));
  // A server's variables are not for `run`.
  const env = { GRAINYARD_DATA_DIR: dataDir, DATABASE_URL: 'none', GRAINYARD_CONCURRENCY: '0' };
  const local = (...args: string[]) => grainyard(...args, '--local', '--data-dir', dataDir);
  const greet = shellGrain(
    { name: 'greet', command: 'source word.sh; source more.sh', outputs: ['WORD'] },
    {
      files: [
        { source: 'my-own', path: 'word.sh', branch: 'main' },
        { source: 'library', path: 'more.sh' },
      ],
    },
  );
  const { path } = await createRepository({
    'word.sh': 'export WORD=committed',
    'blueprints/inner.yaml': blueprint({
      outputs: { word: { value: '{{ .grains.greet.outputs.WORD }}' } },
      grains: { greet },
    }),
    'blueprints/slow.yaml': blueprint({
      grains: {
        slow: shellGrain(`touch ${marks}/started; sleep 600`, { destroy: `touch ${marks}/destroyed` }),
      },
    }),
  });
  await writeFile(`${library}/more.sh`, 'WORD+=" library"');
  await writeFile(`${path}/word.sh`, 'export WORD=edited');
  await writeFile(
    `${path}/untracked.yaml`,
    blueprint({
      outputs: { text: { value: '{{ .grains.inner.outputs.word }} {{ .params.region }}' } },
      grains: { inner: nestedGrain('blueprints/inner.yaml') },
    }),
  );

  const flags = ['--param', 'region=eu', '--store', `library=${library}`];
  const first = await spawnGrainyard(['run', `${path}/untracked.yaml`, ...flags], env);
  expect(first, String(first.stderr)).toMatchObject({ exitCode: 0, stdout: 'text: edited library eu' });
  const id = /To end it: grainyard end --local (\w+)/.exec(String(first.stderr))![1];

  const second = spawnGrainyard(
    ['run', `${path}/blueprints/slow.yaml`, '--param', 'region=us', '--json'],
    env,
  );
  await expect.poll(() => existsSync(`${marks}/started`)).toBe(true);
  expect((await local('list')).stdout).toMatch(/slow +Launching.*\n.*untracked +Active/);
  expect((await local('retry', id, 'inner/greet')).stdout).toBe('text: edited library eu\n');
  process.kill(-second.pid!, 'SIGINT');
  const { exitCode, stdout } = await second;
  expect([exitCode, JSON.parse(String(stdout)).status]).toEqual([130, 'Ended']);
  expect(existsSync(`${marks}/destroyed`)).toBe(true);

  expect((await local('end', id, '--json')).json().status).toBe('Ended');
  expect(await processesIn(dataDir)).toEqual([]);
});

test('run applies edits to the live environment, keeps what was given, and removes a grain only when told to', async () => {
  const [dataDir, tree] = await Promise.all([1, 2].map(temporaryDirectory));
  const actions = { nightly: { commands: ['true'], schedule: '* * * * *' } };
  const edit = (colour: string, grains: object) =>
    writeFile(
      `${tree}/app.yaml`,
      blueprint({
        inputs: { size: { default: 'small' }, colour: { default: colour } },
        outputs: { text: { value: '{{ .inputs.size }} {{ .inputs.colour }} {{ .params.region }}' } },
        grains: { kept: shellGrain('true', { actions }), ...grains },
      }),
    );
  const run = (...flags: string[]) =>
    spawnGrainyard(['run', `${tree}/app.yaml`, ...flags], { GRAINYARD_DATA_DIR: dataDir });

  await edit('red', { old: shellGrain('true', { destroy: `touch ${dataDir}/destroyed` }) });
  const { id } = JSON.parse(String((await run('-i', 'size=large', '-p', 'region=eu', '--json')).stdout));
  await edit('blue', {});
  expect(await run('--yes')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--allow-removal'),
  });
  expect(existsSync(`${dataDir}/destroyed`)).toBe(false);

  const { exitCode, stdout, stderr } = await run('--allow-removal', '--json');
  expect([exitCode, JSON.parse(String(stdout))]).toMatchObject([
    0,
    { id, outputs: { text: 'large blue eu' } },
  ]);
  expect(stderr).toMatch(/- old: remove.*1 to remove.*old +Terminated/s);
  expect(existsSync(`${dataDir}/destroyed`)).toBe(true);
  // No schedule fires locally.
  const listed = await grainyard('action', id, '--json', '--local', '--data-dir', dataDir);
  expect(listed.json()).toMatchObject([{ schedule: { next_run_at: null } }]);
});
