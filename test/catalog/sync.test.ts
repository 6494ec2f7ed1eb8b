import { once } from 'node:events';
import { mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { findBlueprint } from '../../src/catalog/blueprints.ts';
import { listBlueprints, setPublished } from '../../src/catalog/listings.ts';
import { connectRepository, editRepository, removeRepository } from '../../src/catalog/repositories.ts';
import { resumeSyncs, SYNC_TASK, syncRepository } from '../../src/catalog/sync.ts';
import { query } from '../support/database.ts';
import { createRepository, type TestRepository } from '../support/git.ts';
import { needsLinux, needsRoot } from '../support/skips.ts';
import { blueprint, hideGit, refusal, scratchDirectory, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  vi.stubEnv('no_proxy', '127.0.0.1');
  vi.stubEnv('HOME', await scratchDirectory());
  return { server, url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}` };
}

/** Serves a repository over git's plain HTTP protocol, but answers nothing until released. */
async function serveHeld(repository: TestRepository) {
  await repository.git('update-server-info');
  const { server, url } = await serve((request, response) => {
    const file = join(repository.path, '.git', new URL(request.url ?? '', url).pathname);
    void released
      .then(() => readFile(file))
      .then(
        (content) => response.end(content),
        () => response.writeHead(404).end(),
      );
  });
  const released = once(server, 'release');
  return { url, asked: once(server, 'request'), release: () => server.emit('release') };
}

test('reads every YAML file under blueprints/, whatever its depth or name', async () => {
  const { catalog, space, connect } = await setUp();
  const names = ['My Site.v2', '-n', 'tab\tand\nline "quoted"', 'größe'];
  const repository = await createRepository({
    ...Object.fromEntries(names.map((name) => [`blueprints/${name}.yaml`, blueprint()])),
    'blueprints/a/b.yaml/deep.yml': blueprint('Deep'),
    'blueprints/README.md': 'no',
    'other/blueprints/elsewhere.yaml': blueprint(),
  });
  await connect('infra', repository.path);

  const listed = (await listBlueprints(catalog, space)).items;
  expect(listed.map(({ name }) => name).sort()).toEqual([...names, 'deep'].sort());
  expect(listed.find(({ name }) => name === 'deep')).toMatchObject({
    path: 'blueprints/a/b.yaml/deep.yml',
    repositoryName: 'infra',
    branch: 'main',
    commit: await repository.head(),
    published: false,
    outline: { description: 'Deep' },
    errors: [],
  });
});

// macOS has no such file names.
test('keeps apart file names that are not UTF-8', async (context) => {
  needsLinux(context);
  const { catalog, space, connect } = await setUp();
  const repository = await createRepository({});
  await mkdir(join(repository.path, 'blueprints'));
  for (const name of ['é', 'è']) {
    await writeFile(Buffer.from(`${repository.path}/blueprints/${name}.yaml`, 'latin1'), blueprint());
  }
  await repository.commit({});
  await connect('infra', repository.path);
  expect((await listBlueprints(catalog, space)).items).toMatchObject([{ name: '\\xe8' }, { name: '\\xe9' }]);
});

test('a broken, huge, linked or twice-named file gets its own error and hides no other', async () => {
  const { catalog, space, connect } = await setUp();
  const repository = await createRepository({
    'blueprints/good.yaml': blueprint(),
    'blueprints/broken.yaml': 'grains: [',
    'blueprints/binary.yaml': Buffer.from([0, 255, 10, 0]),
    'blueprints/empty.yaml': '',
    'blueprints/huge.yaml': blueprint('x'.repeat(2 ** 20)),
    'blueprints/twin.yaml': blueprint(),
    'blueprints/old/twin.yml': blueprint(),
  });
  await symlink('good.yaml', join(repository.path, 'blueprints/link.yaml'));
  await repository.commit({});
  await connect('infra', repository.path);

  const listed = (await listBlueprints(catalog, space)).items;
  expect(Object.fromEntries(listed.map(({ path, errors }) => [path, errors[0]]))).toMatchObject({
    'blueprints/good.yaml': undefined,
    'blueprints/broken.yaml': { line: 1 },
    'blueprints/binary.yaml': { code: expect.any(String) },
    'blueprints/empty.yaml': { code: expect.any(String) },
    'blueprints/huge.yaml': { code: 'blueprint_too_large' },
    'blueprints/link.yaml': { code: 'blueprint_is_link' },
    'blueprints/twin.yaml': { message: expect.stringContaining('blueprints/old/twin.yml') },
    'blueprints/old/twin.yml': { message: expect.stringContaining('blueprints/twin.yaml') },
  });
  await expect(findBlueprint(catalog, space, { name: 'huge' })).rejects.toMatchObject(
    refusal('invalid', { code: 'blueprint_too_large' }),
  );
});

test('follows changes, and keeps what is published and when it last changed', async () => {
  const { catalog, space, connect, sync } = await setUp();
  const repository = await createRepository({
    'blueprints/changed.yaml': blueprint(),
    'blueprints/gone.yaml': blueprint(),
    'blueprints/same.yaml': blueprint(),
  });
  await connect('infra', repository.path);
  await setPublished(catalog, space, { name: 'changed' }, true);
  const modifiedAt = new Date(0);
  await catalog.db.prisma.blueprint.updateMany({ data: { modifiedAt } });
  await repository.commit({
    'blueprints/changed.yaml': null,
    'blueprints/moved/changed.yml': blueprint('New'),
    'blueprints/gone.yaml': null,
  });
  await sync('infra');

  const listed = (await listBlueprints(catalog, space)).items;
  expect(listed).toMatchObject([
    { name: 'changed', published: true, outline: { description: 'New' } },
    { name: 'same', published: false, modifiedAt },
  ]);
  expect(listed[0]?.modifiedAt).not.toEqual(modifiedAt);
});

test('an unchanged commit is not read again', async () => {
  const { catalog, connect, sync } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  const { id } = await connect('infra', path);
  const rows = () => catalog.db.prisma.blueprint.findMany({ where: { repositoryId: id } });
  const before = await rows();
  expect(await sync('infra')).toMatchObject({ status: 'connected' });
  expect(await rows()).toEqual(before);
});

test('follows a force-push and a renamed default branch', async () => {
  const { connect, sync } = await setUp();
  const repository = await createRepository({ a: '1' });
  await connect('infra', repository.path);
  await repository.git('commit', '--amend', '--message=Rewritten');
  expect(await sync('infra')).toMatchObject({ syncedBranch: 'main', syncedCommit: await repository.head() });
  await repository.git('branch', '--move', 'main/next');
  const syncedCommit = await repository.commit({ a: '2' });
  expect(await sync('infra')).toMatchObject({ syncedBranch: 'main/next', syncedCommit });
});

test('reads a shallow clone, a detached HEAD and a HEAD that names no branch', async () => {
  const { connect, sync } = await setUp();
  const repository = await createRepository({ a: '1' });
  const syncedCommit = await repository.commit({ a: '2' });
  const shallow = await scratchDirectory();
  await repository.git('clone', '--depth=1', `file://${repository.path}`, shallow);
  expect(await connect('shallow', shallow)).toMatchObject({ syncedCommit });
  await repository.git('switch', '--detach');
  expect(await connect('infra', repository.path)).toMatchObject({ syncedBranch: null, syncedCommit });
  await repository.git('symbolic-ref', 'HEAD', 'refs/heads/master');
  expect(await sync('infra')).toMatchObject({ status: 'connected', syncedBranch: 'main' });
});

// Only root can give files away.
test("reads another user's local repository", async (context) => {
  needsRoot(context);
  const { connect } = await setUp();
  const { path } = await createRepository({ a: '1' });
  await execa('chown', ['-R', '12345', path]);
  expect(await connect('infra', path)).toMatchObject({ status: 'connected' });
});

test('a failed sync says why and keeps the last good blueprints', async () => {
  const { catalog, space, connect, sync } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  await connect('infra', path);
  await rm(path, { recursive: true });
  expect(await sync('infra')).toMatchObject({
    status: 'error',
    error: expect.stringContaining('does not appear to be a git repository. Check that'),
  });
  expect((await listBlueprints(catalog, space)).items).toMatchObject([{ name: 'site' }]);
});

test('explains a misspelt branch, an empty repository, a login and a missing git', async () => {
  const { connect } = await setUp();
  const repository = await createRepository({});
  const empty = await scratchDirectory();
  await repository.git('init', '--bare', empty);
  const { url } = await serve((_, response) =>
    response.writeHead(401, { 'www-authenticate': 'Basic' }).end(),
  );

  expect((await connect('typo', repository.path, 'maim')).error).toContain('Did you mean "main"?');
  expect((await connect('far', repository.path, 'mastr')).error).toContain('It has "main".');
  expect((await connect('empty', empty)).error).toContain('has no commits');
  expect((await connect('private', url)).error).toContain('If the repository is private');
  hideGit();
  expect((await connect('infra', repository.path)).error).toContain('git is not installed');
});

test.each<[string, (mirror: string) => Promise<unknown>]>([
  ['half made', (mirror) => rm(join(mirror, 'info'), { recursive: true })],
  ['without a HEAD', (mirror) => writeFile(join(mirror, 'HEAD'), '')],
  ['without its objects', (mirror) => rm(join(mirror, 'objects/pack'), { recursive: true })],
  [
    'locked',
    async (mirror) => {
      const refs = join(mirror, 'refs/fetched');
      for (const ref of await readdir(refs)) await writeFile(join(refs, `${ref}.lock`), '');
    },
  ],
])('recovers from a mirror that a crash left %s', async (_, damage) => {
  const { connect, sync, mirrors } = await setUp();
  const repository = await createRepository({ 'blueprints/site.yaml': blueprint() });
  await connect('infra', repository.path);
  await Promise.all((await mirrors()).map(damage));
  const syncedCommit = await repository.commit({ a: '1' });
  expect(await sync('infra')).toMatchObject({ error: null, syncedCommit });
});

test('syncs that share a mirror, or are delivered twice, all succeed', async () => {
  const { catalog, space, row } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  const names = ['a', 'b', 'c'];
  for (const name of names) await connectRepository(catalog, space, { name, url: path });
  await Promise.all(
    [...names, ...names].map(async (name) => syncRepository(catalog, String((await row(name)).id))),
  );
  expect((await listBlueprints(catalog, space)).items.map(({ repositoryName }) => repositoryName)).toEqual(
    names,
  );
});

test('a slow sync cannot report for a newer request', async () => {
  const { catalog, space, work } = await setUp();
  const slow = await serveHeld(await createRepository({ 'blueprints/old.yaml': blueprint() }));
  const { path } = await createRepository({ 'blueprints/new.yaml': blueprint() });
  await connectRepository(catalog, space, { name: 'infra', url: slow.url });
  const older = work();
  await slow.asked;
  await editRepository(catalog, space, 'infra', { url: path });
  slow.release();
  await older;
  await work();
  expect((await listBlueprints(catalog, space)).items).toMatchObject([{ name: 'new' }]);
});

test('removing a repository does not wait for its sync, which leaves no mirror', async () => {
  const { catalog, space, work, mirrors } = await setUp();
  const slow = await serveHeld(await createRepository({ 'blueprints/site.yaml': blueprint() }));
  await connectRepository(catalog, space, { name: 'infra', url: slow.url });
  const syncing = work();
  await slow.asked;
  await removeRepository(catalog, space, 'infra');
  slow.release();
  await syncing;
  await expect.poll(mirrors).toEqual([]);
});

test('the sweep enqueues a lost sync once, and leaves alone one that is under way', async () => {
  const { catalog, space, work, row } = await setUp();
  const slow = await serveHeld(await createRepository({}));
  await connectRepository(catalog, space, { name: 'infra', url: slow.url });
  const key = `${SYNC_TASK}:${String((await row('infra')).id)}`;
  const jobs = () => query(catalog.db.url, `SELECT 1 FROM graphile_worker.jobs WHERE key = '${key}'`);
  const loseJob = () => query(catalog.db.url, `SELECT graphile_worker.remove_job('${key}')`);
  expect(await jobs()).toHaveLength(1);

  await loseJob();
  await resumeSyncs(catalog);
  await resumeSyncs(catalog);
  expect(await jobs()).toHaveLength(1);

  await loseJob();
  const syncing = work();
  await slow.asked;
  await resumeSyncs(catalog);
  expect(await jobs()).toHaveLength(0);
  slow.release();
  await syncing;
  expect(await row('infra')).toMatchObject({ status: 'connected' });
});
