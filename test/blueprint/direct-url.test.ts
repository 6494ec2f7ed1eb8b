import { expect, test } from 'vitest';
import { isDirectUrl } from '../../src/blueprint/direct-url.ts';
import { sourceSchema, type SourceSpec } from '../../src/blueprint/fields.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import { renderSource } from '../../src/blueprint/template/render-source.ts';
import { problemOf } from '../../src/problem.ts';
import { scopeOf } from '../support/grain.ts';

const plain = createRenderer(scopeOf({}));
const read = (path: string, more: Partial<SourceSpec> = {}, secrets = new Set<string>()) =>
  renderSource({ path, ...more }, plain, secrets);

function refusalOf(path: string, more?: Partial<SourceSpec>) {
  try {
    return read(path, more);
  } catch (error) {
    return problemOf(error);
  }
}

test('the scheme, .git, the second slash, the path and ?ref= are each optional', () => {
  for (const scheme of ['', 'www.', 'https://', 'git::https://'])
    for (const ending of ['', '.git'])
      for (const path of ['', '/', '//', '/a/b.yml', '//a/b.yml', '\\\\a\\b.yml', '//a\\b.yml/'])
        for (const name of ['', 'release/1+2'])
          expect(read(`${scheme}github.com/o/r${ending}${path}${name && `?ref=${name}`}`)).toEqual({
            url: `https://github.com/o/r${ending}`,
            path: path.includes('a') ? 'a/b.yml' : '.',
            ref: name === '' ? undefined : { type: 'any', name },
          });
});

test.each([
  ['git.example.com/g/sub/r.git/a', 'https://git.example.com/g/sub/r.git', 'a'],
  ['gitlab.com/g/sub/r//a', 'https://gitlab.com/g/sub/r', 'a'],
  ['HTTP://Example.com:3000/r.git//my%20dir#top', 'http://example.com:3000/r.git', 'my dir'],
  ['github.com/o/r.git/tree/a', 'https://github.com/o/r.git', 'tree/a'],
  ['github.com/o/r//blob/a', 'https://github.com/o/r', 'blob/a'],
  ['github.com/o/r/src/tag/a', 'https://github.com/o/r', 'src/tag/a'],
  ['https://org@dev.azure.com/org/p/_git/r?path=/a', 'https://dev.azure.com/org/p/_git/r', 'a'],
  ['git@example.com:o/r.git//a', 'git@example.com:o/r.git', 'a'],
  ['git::ssh://git@example.com:2222/srv/o/r//a', 'ssh://git@example.com:2222/srv/o/r', 'a'],
])('%s names a repository and a path', (written, url, path) => {
  expect(read(written)).toEqual({ url, path });
});

test.each([
  ['https://github.com/o/r/blob/v/1/a.yml#L3', 'https://github.com/o/r'],
  ['github.com/o/r/tree/v/1/a.yml/', 'https://github.com/o/r'],
  ['https://github.com/o/r/raw/v%2F1/a.yml', 'https://github.com/o/r'],
  ['raw.githubusercontent.com/o/r/v/1/a.yml', 'https://github.com/o/r'],
  ['https://example.com/g/sub/r/-/blob/v/1/a.yml?ref_type=heads', 'https://example.com/g/sub/r'],
  ['gitlab.com/g/r/-/raw/v/1/a.yml', 'https://gitlab.com/g/r'],
  ['bitbucket.org/o/r/src/v/1/a.yml', 'https://bitbucket.org/o/r'],
  ['https://example.com/o/r/src/branch/v/1/a.yml', 'https://example.com/o/r'],
])('the link %s leaves the end of its ref to the remote', (written, url) => {
  expect(read(written)).toMatchObject({ url, refAndPath: 'v/1/a.yml' });
});

test.each([
  'https://s3cret%21@github.com/o/r//a',
  'ci:s3cret!@github.com/o/r//a',
  'https://s3cret!:x-oauth-basic@github.com/o/r//a',
  'https://github.com/o/r//a?private_token=s3cret!',
])('the token in %s is set apart as a secret', (written) => {
  const secrets = new Set<string>();
  const { token, ...rest } = read(written, {}, secrets);
  expect(rest).toEqual({ url: 'https://github.com/o/r', path: 'a' });
  expect([...secrets]).toEqual(expect.arrayContaining([token, 's3cret!']));
});

test.each([
  ['file:///srv/r.git//a', 'invalid_source_url'],
  ['git::/srv/r', 'invalid_source_url'],
  ['/srv/r.git//a', 'invalid_source_url'],
  ['../r.git//a', 'invalid_source_url'],
  ['ext::true', 'invalid_source_url'],
  ['ssh://-oProxyCommand=true/r', 'invalid_source_url'],
  ['ssh://git:s3cret@example.com/r', 'invalid_source_url'],
  ['https://ci:1/s3cret@example.com/r.git', 'invalid_source_url'],
  ['https://s3cret@example.com/', 'invalid_source_url'],
  ['https://s3cret@example.com/o/r//a/%2e%2e/..', 'path_escapes_repository'],
  ['https://s3cret@example.com/o/r/blob/main/../a', 'path_escapes_repository'],
  ['https://s3cret@example.com/o/r//-e', 'invalid_path'],
  ['https://s3cret@example.com/o/r?ref=--all', 'invalid_ref'],
])('refuses %s without repeating it', (written, code) => {
  expect(refusalOf(written)).toMatchObject({ code });
  expect(JSON.stringify(refusalOf(written))).not.toContain('s3cret');
});

test('a ref is in the URL or beside it, not both', () => {
  expect(read('github.com/o/r', { tag: 'v1' }).ref).toEqual({ type: 'tag', name: 'v1' });
  expect(read('dev.azure.com/o/p/_git/r?version=GTv1').ref).toEqual({ type: 'tag', name: 'v1' });
  for (const path of ['github.com/o/r?ref=a', 'github.com/o/r/tree/a'])
    expect(refusalOf(path, { tag: 'v1' })).toMatchObject({ code: 'conflicting_refs' });
});

test('a path with dots is no URL, and a templated URL is judged once it is rendered', () => {
  expect(['site.d/a.yml', 'a/github.com/b', '.github/a', 'a@b/c.yml'].filter(isDirectUrl)).toEqual([]);
  for (const path of ['https://{{ .params.t }}@example.com/r', 'github.com/{{ .inputs.r }}'])
    expect(sourceSchema.safeParse({ path }).error).toBeUndefined();
});
