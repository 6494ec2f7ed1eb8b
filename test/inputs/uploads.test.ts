import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/db/database.ts';
import { removeUnusedUploads } from '../../src/inputs/uploads/store.ts';
import { blueprint, nestedGrain, shellGrain } from '../support/client.ts';
import { grainyard } from '../support/command-line.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const SHOW = 'cd "$DATA" && echo "<$(grep -r . | sort | tr "\\n" " ")>"';
const mounting = (input: object) =>
  blueprint({
    inputs: { data: input, note: { default: 'a' } },
    grains: {
      a: shellGrain(`${SHOW} {{ .inputs.note }}`, {
        destroy: SHOW,
        'workspace-directories': [{ source: { name: 'DATA', store: 'env-storage/{{ .inputs.data }}' } }],
      }),
    },
  });

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let developer: Awaited<ReturnType<typeof addUser>>;

beforeAll(async () => {
  server = await startTestServer();
  space = await server.createSpace({
    'blueprints/web.yaml': mounting({
      type: 'file',
      'max-files': 2,
      'max-size-MB': 0.001,
      'allowed-formats': ['txt'],
    }),
    'blueprints/optional.yaml': mounting({ type: 'file', default: '' }),
    'blueprints/text.yaml': mounting({ type: 'string' }),
    'blueprints/outer.yaml': blueprint({
      inputs: { given: { type: 'file' } },
      grains: { inner: nestedGrain('blueprints/web.yaml', { data: '{{ .inputs.given }}' }) },
    }),
  });
  developer = await addUser(server, { [space.name]: 'Space Developer' });
});

const bodyOf = (files: Record<string, string>) => ({
  files: Object.entries(files).map(([name, text]) => ({ name, content: btoa(text) })),
});
const upload = async (files: Record<string, string>) =>
  (await server.call('POST', `${space.path}/uploads`, bodyOf(files))).id;

async function refusal(who: Pick<TestServer, 'request'>, blueprint_name: string, data: string) {
  const reply = await who.request('POST', `${space.path}/environments`, { blueprint_name, inputs: { data } });
  expect(reply.status, reply.text).toBe(422);
  return reply.body.errors[0].message;
}

async function idsAfterADay(): Promise<unknown[]> {
  await server.sql(`UPDATE uploads SET used_at = now() - interval '25 hours'`);
  const db = openDatabase(server.options.databaseUrl, server.options.log);
  await removeUnusedUploads(db.prisma).finally(() => db.close());
  return (await server.sql('SELECT id FROM uploads')).map(({ id }) => id);
}

test('files reach a deploy, an update and a teardown, and go once nothing uses them', async () => {
  const long = `${'é'.repeat(100)} $(x).TXT`;
  const files = { 'a.txt': 'first', [long]: 'second' };
  const [first, unused] = [await upload(files), await upload({ 'a.txt': 'unused' })];
  expect(await upload(files)).toBe(first);
  expect(JSON.stringify(await server.sql('SELECT * FROM uploads'))).not.toMatch(/a\.txt|H4sI/);
  const environment = await space.launch('web', { data: first });
  await environment.settled();
  expect(await environment.log('a')).toContain(`<a.txt:first ${long}:second > a`);
  expect(await idsAfterADay()).toEqual([first]);
  expect(await refusal(server, 'web', unused)).toContain('names no upload of yours');

  const theirs = developer.environmentAt(space.path, environment.id);
  await theirs.operate({ kind: 'update', inputs: { data: first, note: 'b' } });
  expect(await environment.log('a')).toContain('second > b');
  await environment.operate({ kind: 'update', inputs: { data: await upload({ 'b.txt': 'third' }) } });
  expect(await environment.log('a')).toContain('<b.txt:third > b');
  expect(await idsAfterADay()).toHaveLength(2);
  await environment.end();
  expect(await environment.log('a')).toContain('<b.txt:third >');
  expect(await idsAfterADay()).toEqual([]);
});

test('an upload serves only its uploader, and only through an input of type file', async () => {
  const id = await upload({ 'a.txt': 'mine' });
  expect(await refusal(developer, 'web', id)).toContain('names no upload of yours');
  expect(await refusal(developer, 'text', id)).toContain('does not name an input of type "file"');
  expect((await developer.request('GET', `${space.path}/uploads/${id}`)).status).toBe(404);
  expect((await server.call('GET', `${space.path}/uploads/${id}`)).files).toEqual([
    { name: 'a.txt', size: 4 },
  ]);
});

test.each([
  [{ 'a.txt': '', 'b.txt': '', 'c.txt': '' }, 'at most 2 files'],
  [{ 'a.txt': 'x'.repeat(1100) }, 'at most 0.001 MB'],
  [{ 'a.sh': '' }, 'only .txt files'],
])("the input's limits refuse files: %#", async (files, cause) => {
  expect(await refusal(server, 'web', await upload(files))).toContain(cause);
});

test.each([{}, { '../a': '' }, { '..': '' }, { '-rf': '' }, { a: '', A: '' }])(
  '%j is no upload',
  async (files) => {
    expect((await server.request('POST', `${space.path}/uploads`, bodyOf(files))).body.errors[0].code).toBe(
      'invalid_upload',
    );
  },
);

test('an optional input that was left out is an empty folder', async () => {
  const environment = await space.launch('optional');
  await environment.settled();
  expect(await environment.log('a')).toContain('<> a');
});

test('the command line uploads files, and a nested blueprint mounts them', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'grainyard-upload-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [token, file] = [join(folder, 'token'), join(folder, 'c.txt')];
  await Promise.all([writeFile(token, server.token), writeFile(file, 'typed')]);
  const flags = ['--url', server.url(), '--space', space.name, '--token-file', token];
  const { stdout, stderr } = await grainyard('launch', 'outer', '--file', `given=${file}`, ...flags);
  expect(stderr).toBe('');
  const environment = server.environmentAt(space.path, stdout.trim());
  await environment.settled();
  expect(await environment.log('inner/a')).toContain('<c.txt:typed >');
});
