import { expect, test } from 'vitest';
import { checkBranch, checkName, checkUrl } from '../../src/catalog/address.ts';
import type { Refusal } from '../../src/problem.ts';

function problemsOf(check: (text: string) => void, text: string) {
  try {
    check(text);
    return [];
  } catch (error) {
    return (error as Refusal).problems;
  }
}

test.each([
  'https://example.com/team/infra.git',
  'http://example.com:3000/team/infra',
  'https://example.com/team/infra@2',
  'https://[2001:db8::1]/infra',
  'ssh://git@example.com:2222/team/infra.git',
  'git://example.com/infra',
  'git@example.com:team/infra.git',
  'example.com:/srv/infra',
  'file:///srv/infra',
  '/srv/my infra:old@2',
])('accepts the URL %s', (url) => {
  expect(problemsOf(checkUrl, url)).toEqual([]);
});

test.each([
  '',
  'infra',
  '../infra',
  '--upload-pack=true',
  '-oProxyCommand=true:infra',
  'ssh://-oProxyCommand=true/infra',
  'ssh://-oProxyCommand=true@example.com/infra',
  'ext::true',
  'ftp://example.com/infra',
  'https:/example.com/infra',
  'https://example.com/infra\n',
  '/srv/\0',
])('refuses the URL %j', (url) => {
  expect(problemsOf(checkUrl, url)).toMatchObject([{ code: 'invalid_repository_url' }]);
});

test.each([
  'https://ci:s3cret@example.com/infra',
  'https://ci:s3cret/more@example.com/infra',
  'https://ci:123/s3cret@example.com/infra',
  'https://s3cret@example.com/infra',
  'https://example.com/infra?private_token=s3cret',
  'ssh://git:s3cret@example.com/infra',
  'git:s3cret@example.com:infra',
])('refuses the secret in %s without repeating it', (url) => {
  const problems = problemsOf(checkUrl, url);
  expect(problems).toMatchObject([{ code: 'secret_in_url' }]);
  expect(JSON.stringify(problems)).not.toContain('s3cret');
});

test('accepts only what can be the name of a branch', () => {
  const names = [
    'main',
    'release/1.2',
    'größe',
    '',
    '--all',
    'a b',
    'a..b',
    'a:b',
    '*',
    'a/',
    'a.lock',
    'a\0',
  ];
  expect(names.filter((name) => problemsOf(checkBranch, name).length === 0)).toEqual(names.slice(0, 3));
});

test('accepts only repository names that fit into a route', () => {
  const names = ['infra', 'My Infra.v2', '', '..', 'a/b', ' a', 'a\0', 'a'.repeat(201)];
  expect(names.filter((name) => problemsOf(checkName, name).length === 0)).toEqual(names.slice(0, 2));
});
