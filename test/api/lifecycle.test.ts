import { existsSync } from 'node:fs';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, grainStates, playbook } from '../support/client.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});

const note = (line: string) => ({ shell: `echo "${line}" >> {{ directory }}/journal` });
const directory = '{{ .inputs.directory }}';

test('a diamond overlaps in the middle, hands on typed outputs, and is destroyed in reverse from its pinned commit', async () => {
  const shared = await temporaryDirectory();
  const grain = (name: string, path: string, inputs: object, dependsOn?: string) =>
    ansibleGrain(
      path,
      {
        inputs: { directory, me: name, ...inputs },
        'on-destroy': {
          source: { path: 'destroy.yaml' },
          inputs: { directory, me: `{{ .grains.${name}.outputs.me }}` },
        },
      },
      dependsOn,
    );
  const space = await server.createSpace({
    'blueprints/diamond.yaml': blueprint({
      inputs: { directory: null },
      outputs: {
        config: { value: '{{ .grains.bottom.outputs.seen }}' },
        text: { value: 'is {{ .grains.top.outputs.config }}' },
      },
      grains: {
        top: grain('top', 'top.yaml', {}),
        left: grain('left', 'middle.yaml', { other: 'right' }, 'top'),
        right: grain('right', 'middle.yaml', { other: 'left' }, 'top'),
        bottom: grain('bottom', 'bottom.yaml', { config: '{{ .grains.top.outputs.config }}' }, 'left, right'),
      },
    }),
    'top.yaml': playbook(exporting({ me: '{{ me }}', config: { port: 8080, tls: true, zones: ['a', 'b'] } })),
    // Each waits for the other, so they finish only by running at once.
    'middle.yaml': playbook(
      {
        shell:
          'touch {{ directory }}/{{ me }}; until [ -e {{ directory }}/{{ other }} ]; do sleep 0.05; done',
      },
      exporting({ me: '{{ me }}' }),
    ),
    'bottom.yaml': playbook(
      { assert: { that: 'config is mapping' } },
      exporting({ me: '{{ me }}', seen: '{{ config }}' }),
    ),
    'destroy.yaml': playbook(note('{{ me }}')),
  });
  const commit = await space.repository.head();

  const environment = await space.launch('diamond', { directory: shared });
  expect((await environment.details()).computed_status).toBe('Launching');
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.outputs()).toEqual({
    config: { port: 8080, tls: true, zones: ['a', 'b'] },
    text: 'is {"port":8080,"tls":true,"zones":["a","b"]}',
  });

  await server.call('DELETE', `${space.path}/repositories?repository_name=assets`);
  await rm(space.repository.path, { recursive: true });
  await server.restart({ dataDir: await temporaryDirectory() });

  const ended = await environment.end();
  expect([ended.computed_status, ended.state.current_state]).toEqual(['Ended', 'inactive']);
  expect(await readFile(join(shared, 'journal'), 'utf8')).toMatch(
    /^bottom\n(left\nright|right\nleft)\ntop\n$/,
  );
  expect((await environment.runs()).map((run) => [run.status, run.commit])).toEqual(
    Array(8).fill(['succeeded', commit]),
  );
  await expect
    .poll(() => readdir(join(server.options.dataDir, 'agent', 'runs')), { timeout: 20_000 })
    .toEqual([]);
});

test('a failed grain blocks only its dependents, and is named with its task, host and message', async () => {
  const destroy = { 'on-destroy': { source: { path: 'fine.yaml' } } };
  const space = await server.createSpace({
    'blueprints/broken.yaml': blueprint({
      outputs: {
        kept: { value: '{{ .grains.aside.outputs.x }}' },
        lost: { value: '{{ .grains.after.outputs.x }}' },
      },
      grains: {
        bad: ansibleGrain('bad.yaml', destroy),
        after: ansibleGrain('fine.yaml', destroy, 'bad'),
        aside: ansibleGrain('fine.yaml'),
      },
    }),
    'bad.yaml': playbook({ name: 'Check the disk', fail: { msg: 'the disk is full' } }),
    'fine.yaml': playbook(exporting({ x: 1 })),
  });

  const environment = await space.launch('broken');
  const details = await environment.settled();
  expect(details.computed_status).toBe('Active With Error');
  expect(grainStates(details)).toEqual({ bad: 'Failed', after: 'Blocked', aside: 'Deployed' });
  expect(details.state.errors).toMatchObject([
    { message: expect.stringMatching(/"bad".*Check the disk.*localhost.*the disk is full/) },
  ]);
  expect(await environment.outputs()).toEqual({ kept: 1 });
  const [activity] = details.state.grains[0].state.stages[0].activities;
  expect(activity).toMatchObject({ name: 'Deploy', status: 'Error' });
  expect(await server.call('GET', activity.log)).toContain('TASK [Check the disk]');

  expect(grainStates(await environment.end())).toEqual({
    bad: 'Terminated',
    after: 'Not Deployed',
    aside: 'Terminated',
  });
  expect((await environment.runs()).filter((run) => run.phase === 'destroy').map((run) => run.grain)).toEqual(
    ['bad'],
  );
});

test('an input that holds a lookup passes through two grains unchanged and executes nothing', async () => {
  const marker = join(await temporaryDirectory(), 'executed');
  const text = `{{ lookup('pipe', 'touch ${marker}') }}`;
  const space = await server.createSpace({
    'blueprints/relay.yaml': blueprint({
      inputs: { text: null },
      outputs: { text: { value: '{{ .grains.second.outputs.text }}' } },
      grains: {
        first: ansibleGrain('relay.yaml', { inputs: { text: '{{ .inputs.text }}' } }),
        second: ansibleGrain('relay.yaml', { inputs: { text: '{{ .grains.first.outputs.text }}' } }, 'first'),
      },
    }),
    'relay.yaml': playbook({ debug: { msg: '{{ text }}' } }, exporting({ text: '{{ text }}' })),
  });

  const environment = await space.launch('relay', { text });
  await environment.settled();
  expect(await environment.outputs()).toEqual({ text });
  expect(existsSync(marker)).toBe(false);
});

test('a log can be read while it is written, and ending cancels the run before destroying it', async () => {
  const shared = await temporaryDirectory();
  const space = await server.createSpace({
    'blueprints/slow.yaml': blueprint({
      inputs: { directory: null },
      grains: {
        slow: ansibleGrain('slow.yaml', {
          'on-destroy': { source: { path: 'destroy.yaml' }, inputs: { directory } },
        }),
      },
    }),
    'slow.yaml': playbook({ name: 'Take ages', command: 'sleep 600' }),
    'destroy.yaml': playbook(note('destroyed')),
  });
  const environment = await space.launch('slow', { directory: shared });
  const log = `${environment.path}/runs/${(await environment.runs())[0].id}/log`;
  const followed = server.call('GET', `${log}?follow=true`);
  await expect.poll(() => environment.log('slow')).toContain('TASK [Take ages]');

  expect((await environment.end()).computed_status).toBe('Ended');
  expect((await environment.runs()).map((run) => `${run.phase} ${run.status}`)).toEqual([
    'deploy cancelled',
    'destroy succeeded',
  ]);
  expect(await readFile(join(shared, 'journal'), 'utf8')).toBe('destroyed\n');
  const whole = await server.call('GET', log);
  expect(await followed).toBe(whole);
  expect(await server.call('GET', `${log}?offset=20`)).toBe(whole.slice(20));
});

test('a failed destroy holds its dependencies until ending again succeeds', async () => {
  const shared = await temporaryDirectory();
  const space = await server.createSpace({
    'blueprints/stubborn.yaml': blueprint({
      inputs: { directory: null },
      grains: {
        base: ansibleGrain('fine.yaml'),
        app: ansibleGrain(
          'fine.yaml',
          { 'on-destroy': { source: { path: 'destroy.yaml' }, inputs: { directory } } },
          'base',
        ),
      },
    }),
    'fine.yaml': playbook({ debug: null }),
    'destroy.yaml': playbook({ command: 'cat {{ directory }}/mended' }),
  });
  const environment = await space.launch('stubborn', { directory: shared });
  await environment.settled();

  const stuck = await environment.end();
  expect([stuck.computed_status, grainStates(stuck)]).toEqual([
    'Terminating Failed',
    { base: 'Deployed', app: 'Terminating Failed' },
  ]);
  await writeFile(join(shared, 'mended'), '');
  const ended = await environment.end();
  expect([ended.computed_status, ended.state.errors]).toEqual(['Ended', []]);
  expect((await environment.runs()).at(-1)).toMatchObject({ grain: 'app', phase: 'destroy', attempt: 2 });
});

test('an output that a later grain needs fails its producer by name, and an unused one only warns', async () => {
  const space = await server.createSpace({
    'blueprints/forgetful.yaml': blueprint({
      grains: {
        maker: ansibleGrain('maker.yaml'),
        user: ansibleGrain('maker.yaml', { inputs: { at: '{{ .grains.maker.outputs.address }}' } }, 'maker'),
        idle: ansibleGrain('maker.yaml', { outputs: ['result'] }),
      },
    }),
    'maker.yaml': playbook(exporting({ adress: 'x' })),
  });
  const details = await (await space.launch('forgetful')).settled();
  expect(grainStates(details)).toEqual({ maker: 'Failed', user: 'Blocked', idle: 'Deployed' });
  expect(details.state.errors).toMatchObject([
    { code: 'missing_output', path: 'maker', hint: 'Did you mean "adress"?' },
  ]);
  expect(details.state.warnings).toMatchObject([
    { path: 'idle', message: expect.stringContaining('"result"') },
  ]);
});

test('a source built from an output is pinned when it is known', async () => {
  const space = await server.createSpace({
    'blueprints/late.yaml': blueprint({
      outputs: { branch: { value: '{{ .grains.second.outputs.branch }}' } },
      grains: {
        first: ansibleGrain('site.yaml'),
        second: ansibleGrain(
          '',
          { source: { store: 'assets', path: 'site.yaml', branch: '{{ .grains.first.outputs.branch }}' } },
          'first',
        ),
        lost: ansibleGrain(
          '',
          { source: { store: 'assets', path: 'site.yaml', tag: '{{ .grains.first.outputs.branch }}' } },
          'first',
        ),
      },
    }),
    'site.yaml': playbook(exporting({ branch: 'next' })),
  });
  await server.call('GET', `${space.path}/blueprints`);
  await space.repository.git('checkout', '-b', 'next');
  const next = await space.repository.commit({ 'site.yaml': playbook(exporting({ branch: 'from next' })) });

  const environment = await space.launch('late');
  expect((await environment.settled()).state.errors).toMatchObject([{ path: 'lost', code: 'ref_not_found' }]);
  expect(await environment.outputs()).toEqual({ branch: 'from next' });
  expect((await environment.runs())[1]).toMatchObject({ grain: 'second', commit: next });
});

test('a sensitive input is masked in replies, logs and errors, and is not stored as plain text', async () => {
  const secret = 'correct-horse-battery';
  const space = await server.createSpace({
    'blueprints/secret.yaml': blueprint({
      inputs: { password: { sensitive: true } },
      outputs: { url: { value: '{{ .grains.teller.outputs.url }}' } },
      grains: {
        teller: ansibleGrain('tell.yaml', { inputs: { password: '{{ .inputs.password }}' } }),
        failer: ansibleGrain('fail.yaml', { inputs: { loud: '{{ .inputs.password | upcase }}' } }),
      },
    }),
    'tell.yaml': playbook({ debug: { var: 'password' } }, exporting({ url: 'db://app:{{ password }}@db' })),
    'fail.yaml': playbook({ fail: { msg: 'refused {{ loud }}' } }),
  });
  const environment = await space.launch('secret', { password: secret });
  const details = await environment.settled();

  expect(details.state.errors[0].message).toContain('refused ******');
  expect(await environment.log('teller')).toContain('"password": "******"');
  const tables = ['environments', 'grains', 'runs'].map((table) => server.sql(`SELECT * FROM ${table}`));
  const seen = JSON.stringify([
    details,
    await environment.outputs(),
    await environment.log('failer'),
    await Promise.all(tables),
  ]);
  expect(seen.toLowerCase()).not.toContain(secret);
  expect(await server.call('GET', `${environment.path}/outputs?reveal=true`)).toEqual({
    url: `db://app:${secret}@db`,
  });
});

test('an output that the blueprint declares sensitive stays so in the grains that read it', async () => {
  const space = await server.createSpace({
    'blueprints/generated.yaml': blueprint({
      outputs: { password: { value: '{{ .grains.maker.outputs.password }}', sensitive: true } },
      grains: {
        maker: ansibleGrain('make.yaml'),
        user: ansibleGrain(
          'use.yaml',
          { inputs: { password: '{{ .grains.maker.outputs.password }}' } },
          'maker',
        ),
      },
    }),
    'make.yaml': playbook(exporting({ password: 'made-{{ 6 * 7 }}-here' })),
    'use.yaml': playbook({ debug: { var: 'password' } }),
  });
  const environment = await space.launch('generated');
  const details = await environment.settled();
  expect(details.state.grains[1].inputs).toEqual([{ name: 'password', value: '******', sensitive: true }]);
  expect(await environment.log('user')).toContain('"password": "******"');
});
