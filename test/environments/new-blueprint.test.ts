import { expect, test } from 'vitest';
import { blueprint, grainStates, nestedGrain, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { echo } from '../support/stand-in.ts';
import { effectsOf, failing, grain, startStage } from './live.ts';

const { server, deploy } = await startStage();
const reads = (name: string) => `{{ .grains.${name}.outputs.v }}`;
const movedFrom = (old: string, definition: object) => ({ ...definition, 'moved-from': old });

test('an update adds, keeps and renames, and removes a grain with its old inputs after its dependent has moved on', async () => {
  const { environment, revise, carryOut, refusal, status } = await deploy({
    outputs: { v: { value: reads('app') } },
    grains: {
      ...{ net: grain({ v: 'net' }), old: grain({ v: 'old' }, 'net') },
      ...{ app: grain({ v: reads('old') }, 'old'), lone: grain() },
    },
  });
  const update = await revise({
    inputs: { size: { default: 'small' } },
    outputs: { v: { value: reads('app') }, size: { value: '{{ .inputs.size }}' } },
    grains: {
      network: grain({ v: 'net' }, undefined, { moved_from: 'net' }),
      fresh: grain({ v: reads('network') }, 'network'),
      app: grain({ v: reads('fresh') }, 'fresh'),
    },
  });
  const refused = await server.request('POST', `${environment.path}/operations`, {
    ...update,
    allow_removal: false,
  });
  expect([refused.status, refused.body.errors.map(({ path }) => path)]).toEqual([409, ['old', 'lone']]);

  const given = {};
  const done = await carryOut(update, (run) => (given[`${run.phase} ${run.grain}`] = echo(run)));
  expect(done.ran).toEqual(['destroy lone', 'deploy fresh', 'deploy app', 'destroy old']);
  expect(given['destroy old'].outputs).toEqual({ v: 'old' });
  expect(effectsOf(done)).toEqual({
    network: 'none',
    old: 'remove',
    app: 'change',
    lone: 'remove',
    fresh: 'add',
  });
  expect([await status(), await environment.outputs()]).toEqual(['Active', { v: 'net', size: 'small' }]);
  expect(Object.keys(grainStates(await environment.details()))).toEqual(['network', 'fresh', 'app']);
  expect((await carryOut(update)).ran).toEqual([]);

  expect(await refusal({ kind: 'update', revision: '99' })).toBe('422 revision_not_found');
  const back = await carryOut({ kind: 'update', revision: 1, allow_removal: true });
  expect(back.ran.toSorted()).toEqual(['deploy app', 'deploy lone', 'deploy old', 'destroy fresh']);
  expect(await environment.outputs()).toEqual({ v: 'old' });
});

test('a grain whose kind changes is destroyed first, and one whose "when" turns false stays listed', async () => {
  const inputs = { wanted: { default: 'true' } };
  const extra = { ...grain(), when: '{{ .inputs.wanted }}' };
  const { environment, revise, carryOut, refusal } = await deploy({ inputs, grains: { a: grain(), extra } });
  const changed = await revise({ inputs, grains: { a: shellGrain('true'), extra } });
  expect((await carryOut(changed)).ran).toEqual(['destroy a', 'deploy a']);

  const off = { kind: 'update', inputs: { wanted: 'false' } };
  expect(await refusal(off)).toBe('409 removal_not_allowed');
  expect((await carryOut({ ...off, allow_removal: true })).ran).toEqual(['destroy extra']);
  expect(grainStates(await environment.details())).toEqual({ a: 'Deployed', extra: 'Skipped' });
  expect((await carryOut({ kind: 'update', inputs: { wanted: 'true' } })).ran).toEqual(['deploy extra']);
});

test('a removal waits for a dependent that failed to move on, and a reconcile finishes both', async () => {
  const { revise, carryOut, status } = await deploy({ grains: { db: grain(), app: grain({ v: 1 }, 'db') } });
  const failed = await carryOut(await revise({ grains: { app: grain({ v: 2 }) } }), failing('app'));
  expect([failed.ran, failed.errors.map(({ code }) => code)]).toEqual([
    ['deploy app'],
    ['task_failed', 'removal_blocked'],
  ]);
  expect(await status()).toBe('Active With Error');
  expect((await carryOut({ kind: 'reconcile' })).ran).toEqual(['deploy app', 'destroy db']);
  expect(await status()).toBe('Active');
});

test('a "moved-from" that cannot keep its grain is refused', async () => {
  const { revise, refusal } = await deploy({ grains: { a: grain() } });
  const update = await revise({ grains: { b: movedFrom('a', shellGrain('true')) } });
  expect(await refusal(update)).toBe('422 invalid_move');
});

test('a nested blueprint changes, and keeps its grains when it is renamed', async () => {
  const part = (grains: object) => ({ 'blueprints/part.yaml': blueprint({ grains }) });
  const { environment, revise, carryOut } = await deploy(
    { grains: { part: nestedGrain('part') } },
    { files: part({ stays: grain(), goes: grain() }) },
  );
  const update = await revise(
    { grains: { piece: movedFrom('part', nestedGrain('part')) } },
    part({ stays: grain(), comes: grain() }),
  );
  expect((await carryOut(update)).ran).toEqual(['destroy part/goes', 'deploy piece/comes']);
  expect(Object.keys(grainStates(await environment.details()))).toEqual([
    'piece',
    'piece/stays',
    'piece/comes',
  ]);
});

test('"latest" runs the grains whose files have changed, which "watch" narrows unless it has a typo', async () => {
  const watching = (glob: string) => grain({}, undefined, { watch: [glob] });
  const { space, carryOut } = await deploy(
    {
      grains: {
        all: grain(),
        web: watching('roles/web'),
        typo: watching('roles/wbe'),
        sh: shellGrain('true'),
      },
    },
    { files: { 'roles/web/tasks/main.yml': '' } },
  );
  async function ranAfter(files: object) {
    await space.repository.commit(files);
    return (await carryOut({ kind: 'update', latest: true })).ran.map((run) => run.split(' ')[1]).sort();
  }
  expect(await ranAfter({ 'blueprints/other.yaml': blueprint({ grains: { a: grain() } }) })).toEqual([
    'typo',
  ]);
  expect(await ranAfter({ 'roles/db/tasks/main.yml': '' })).toEqual(['all', 'typo']);
  expect(await ranAfter({ 'roles/web/tasks/main.yml': '# changed' })).toEqual(['all', 'typo', 'web']);
  expect(await ranAfter({ 'site.yaml': '# changed' })).toEqual(['all', 'typo', 'web']);
});

test('a run with "limit" leaves its grain for the next full update', async () => {
  const { carryOut, refusal } = await deploy({
    inputs: { v: { default: '1' } },
    grains: { a: grain({ v: '{{ .inputs.v }}' }), b: grain() },
  });
  const update = { kind: 'update', inputs: { v: '2' } };
  expect((await carryOut({ ...update, limit: 'web1' }, () => ({ isPartial: true }))).ran).toEqual([
    'deploy a',
  ]);
  expect((await carryOut(update)).ran).toEqual(['deploy a']);
  expect((await carryOut(update)).ran).toEqual([]);
  for (const bad of [
    { limit: '' },
    { limit: '@/etc/hosts' },
    { tags: [] },
    { revision: '' },
    { limits: 'a' },
    { grains: ['a'] },
  ])
    expect(await refusal({ ...update, ...bad })).toMatch(/^400 /);
});

test('a preview says what is not known, and leaves the environment as it was', async () => {
  const grains = (v: string) => ({
    db: grain({ v }),
    app: grain({ v: reads('db') }, 'db'),
    sh: shellGrain(`echo ${v}`),
    shy: grain({ v }, undefined, { preview: false }),
  });
  const { environment, revise, carryOut } = await deploy({ grains: { ...grains('one'), gone: grain() } });
  const before = await environment.details();
  const changes = [{ target: 'db1', summary: 'Write it', diff: '-one\n+two' }];
  const preview = await carryOut({ ...(await revise({ grains: grains('two') })), kind: 'preview' }, () => ({
    changes,
    unknownOutputs: 'all',
  }));
  expect(preview).toMatchObject({
    status: 'succeeded',
    ran: ['preview db', 'preview gone'],
    grains: [
      { path: 'db', action: 'change', changes },
      { path: 'app', action: 'unknown', note: expect.stringContaining('the output "v" of "db"') },
      { path: 'sh', action: 'change', changes: [{ summary: 'echo two' }] },
      { path: 'shy', note: expect.stringContaining('preview: false') },
      { path: 'gone', action: 'remove' },
    ],
  });
  expect(await environment.details()).toEqual(before);
  expect((await carryOut({ kind: 'reconcile' })).ran).toEqual([]);
});

test('a review applies exactly what it previewed, and a denial nothing', async () => {
  const version = (v: number) => ({ outputs: { v: { value: reads('a') } }, grains: { a: grain({ v }) } });
  const { environment, revise, carryOut, work, status } = await deploy(version(1));
  await revise(version(2));
  const reviewed = { kind: 'update', latest: true, review: true };
  const denied = await carryOut(reviewed);
  expect([denied.status, denied.ran, await status()]).toEqual(['awaiting', ['preview a'], 'Awaiting']);
  await environment.decide('deny');
  expect([(await environment.operation(denied.id)).status, await status()]).toEqual(['failed', 'Active']);

  const expired = await carryOut(reviewed);
  await server.sql(
    `UPDATE approvals SET requested_at = now() - interval '25 hours' WHERE operation_id = '${expired.id}'`,
  );
  await expect.poll(status).toBe('Active');
  expect(await environment.operation(expired.id)).toMatchObject({ errors: [{ code: 'review_expired' }] });
  expect(await environment.outputs()).toEqual({ v: 1 });

  await carryOut(reviewed);
  await revise(version(3));
  await environment.decide('approve');
  expect([await work(), await environment.outputs()]).toEqual([['deploy a'], { v: 2 }]);
});

test('a Space Member supplies values, but chooses no code, and only the owner sees a diff', async () => {
  const { space, work } = await deploy({
    inputs: { v: { default: '1' } },
    grains: { a: grain({ v: '{{ .inputs.v }}' }) },
  });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  const [owner, collaborator] = [
    await addUser(server, { [space.name]: 'Space Member' }),
    await addUser(server, { [space.name]: 'Space Member' }),
  ];
  const { id } = await owner.call('POST', `${space.path}/environments`, {
    blueprint_name: 'app',
    collaborators: { collaborators_emails: [collaborator.email] },
  });
  const [own, shared] = [owner, collaborator].map((user) => user.environmentAt(space.path, id));
  await work(echo, own);
  for (const body of [
    { latest: true },
    { revision: 1 },
    { source: { branch: 'main' } },
    { skip_tags: 'a' },
    { verbosity: 3 },
  ])
    expect((await owner.request('POST', `${own.path}/operations`, { kind: 'update', ...body })).status).toBe(
      403,
    );

  const named = `${space.path}/environments/by-name/${(await own.details()).definition.metadata.name}`;
  expect((await collaborator.request('PUT', named, { blueprint_name: 'app' })).status).toBe(403);

  const preview = await shared.submit({ kind: 'preview', inputs: { v: '2' } });
  await work(() => ({ changes: [{ target: 'h', summary: 't', diff: '-was' }] }), own);
  const diffFor = async (viewer) => (await viewer.operation(preview)).grains[0].changes[0].diff;
  expect([await diffFor(own), await diffFor(shared)]).toEqual(['-was', null]);
});

test('a preview says that a grain may be destroyed if its "when" reads an unknown output', async () => {
  const when = reads('a');
  const { carryOut } = await deploy(
    {
      inputs: { v: { default: 'true' } },
      grains: {
        a: grain({ v: '{{ .inputs.v }}' }),
        ...{ b: { ...grain({}, 'a'), when }, part: { ...nestedGrain('part', {}, 'a'), when } },
      },
    },
    { files: { 'blueprints/part.yaml': blueprint({ grains: { c: grain() } }) } },
  );
  const { grains } = await carryOut({ kind: 'preview', inputs: { v: 'false' } }, () => ({
    unknownOutputs: 'all',
  }));
  const undecided = { action: 'unknown', note: expect.stringContaining('may be destroyed') };
  expect(grains).toMatchObject([{ path: 'a' }, undecided, undecided]);
});

test('a teardown that failed is tried again before its replacement is added, and its grain can come back', async () => {
  const inputs = { on: { default: 'true' } };
  const extra = { ...grain(), when: '{{ .inputs.on }}' };
  const { revise, carryOut } = await deploy({ inputs, grains: { old: grain(), extra } });
  const update = await revise({ inputs, grains: { fresh: grain(), extra } });
  expect((await carryOut(update, failing('old'))).ran).toEqual(['destroy old']);
  expect((await carryOut({ kind: 'reconcile' })).ran).toEqual(['destroy old', 'deploy fresh']);

  await carryOut({ kind: 'update', inputs: { on: 'false' }, allow_removal: true }, failing('extra'));
  expect(await carryOut({ kind: 'update', inputs: { on: 'true' } })).toMatchObject({
    status: 'succeeded',
    ran: ['deploy extra'],
  });
});

test('reverting a rename destroys nothing', async () => {
  const first = { grains: { a: grain() } };
  const { revise, carryOut } = await deploy(first);
  for (const next of [{ grains: { b: movedFrom('a', grain()) } }, first])
    expect(await carryOut(await revise(next))).toMatchObject({ status: 'succeeded', ran: [] });
});

test('an input that a later blueprint calls sensitive leaves the history', async () => {
  const version = (sensitive: boolean) => ({
    inputs: { v: { default: 'canary-value', sensitive } },
    grains: { a: grain({ v: '{{ .inputs.v }}' }) },
  });
  const { environment, revise, carryOut } = await deploy(version(false));
  await carryOut(await revise(version(true)));
  await expect
    .poll(async () => JSON.stringify([await environment.details(), await environment.operations()]))
    .not.toContain('canary');
});

test('a review does not deploy a parameter that has changed since its preview', async () => {
  const { space, environment, revise, carryOut } = await deploy({ grains: { a: grain() } });
  await server.call('POST', `${space.path}/settings/parameters`, { name: 'size', value: 'one' });
  const { id } = await carryOut({
    ...(await revise({ grains: { a: grain({ v: '{{ .params.size }}' }) } })),
    review: true,
  });
  await server.call('PUT', `${space.path}/settings/parameters/size`, { value: 'two' });
  await environment.decide('approve');
  expect(await environment.operation(id)).toMatchObject({
    status: 'failed',
    errors: [{ code: 'parameter_changed' }],
  });
});
