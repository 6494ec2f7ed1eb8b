import { expect, test } from 'vitest';
import { pinOrigin } from '../../src/catalog/pins.ts';
import type { Remote } from '../../src/catalog/remotes.ts';
import { inheritLogin, resolveSubmoduleUrl } from '../../src/catalog/submodule-url.ts';
import { indexTree } from '../../src/catalog/tree-index.ts';
import { addSubmodules, startGitServer } from '../support/git-server.ts';
import { createRepository } from '../support/git.ts';
import { refusal, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

test.each([
  ['https://example.com/o/r.git', '../s.git', 'https://example.com/o/s.git'],
  ['git@example.com:o/r', '../../p/s', 'git@example.com:p/s'],
  ['file:///srv/r/', './s', 'file:///srv/r/s'],
  ['/srv/r', '/srv/s', '/srv/s'],
  ['https://example.com/o/r', '../../../other.example/s', undefined],
  ['https://example.com/o/r', '/srv/s', undefined],
  ['git@example.com:o/r', 'file:///srv/s', undefined],
  ['/srv/r', 'ext::true', undefined],
  ['/srv/r', '--upload-pack=true', undefined],
  ['/srv/r', 'builtin:examples', undefined],
])('from %s, the submodule %s is at %s', (parent, written, url) => {
  expect(resolveSubmoduleUrl(parent, written)?.url).toBe(url);
});

test("a parent's login goes to its own host alone, and never from HTTPS to HTTP", () => {
  const parent: Remote = {
    url: 'https://example.com/o/r',
    login: { type: 'token', password: 't' },
    connected: true,
  };
  const inherited = (url: string) => inheritLogin(parent, { url, connected: false });
  for (const url of ['https://example.com/o/s', 'git@example.com:o/s', 'http://example.com/o/s'])
    expect(inherited(url)).toEqual({ ...parent, url: 'https://example.com/o/s' });
  for (const url of ['https://example.com:8443/o/s', 'https://example.com.example/o/s'])
    expect(inherited(url)).toEqual({ url, connected: false });
});

test('nested submodules are in the tree at their recorded commits, and the token stays with its host', async () => {
  const { catalog, space } = await setUp();
  const [top, middle, leaf] = await Promise.all([
    createRepository({ top: '' }),
    createRepository({ middle: '' }),
    createRepository({ leaf: '' }),
  ]);
  const home = await startGitServer({ top, middle }, 's3cret-token');
  const open = await startGitServer({ leaf });
  const other = await startGitServer({ leaf }, 'another-token');
  await addSubmodules(middle, { 'my leaf': [`${open.url}/team/leaf`, leaf] });
  await addSubmodules(top, { 'roles/middle': ['../middle.git', middle] });
  await leaf.commit({ later: '' });
  const pin = () => pinOrigin(catalog, space, { url: `${home.url}/team/top`, token: 's3cret-token' }, {});

  const { paths } = await indexTree(catalog.db, (await pin()).treeId);
  expect([...paths].filter((path) => path.startsWith('roles/middle/')).sort()).toEqual(
    ['.gitmodules', 'middle', 'my leaf', 'my leaf/leaf'].map((path) => `roles/middle/${path}`),
  );

  await addSubmodules(top, { locked: [`${other.url}/team/leaf`, leaf] });
  await expect(pin()).rejects.toMatchObject(
    refusal('invalid', { message: expect.stringContaining('its submodule "locked"') }),
  );
  expect([...open.logins, ...other.logins]).toEqual([]);
});

test('only a local repository may have a local submodule', async () => {
  const { catalog, space, connect } = await setUp();
  const [top, local] = await Promise.all([createRepository({ top: '' }), createRepository({ local: '' })]);
  await addSubmodules(top, { sub: [local.path, local] });
  await connect('top', top.path);
  const { treeId } = await pinOrigin(catalog, space, { store: 'top' }, {});
  expect((await indexTree(catalog.db, treeId)).paths).toContain('sub/local');

  const { url } = await startGitServer({ top });
  await expect(pinOrigin(catalog, space, { url: `${url}/team/top` }, {})).rejects.toMatchObject(
    refusal('invalid', { code: 'invalid_submodule' }),
  );
});
