import { expect, test } from 'vitest';
import { matchRef } from '../../src/catalog/fetch.ts';

const id = 'a'.repeat(40);
const refs = ['heads/v/1', 'tags/v', 'heads/both', 'tags/both', `heads/${id}`].map((name) => `refs/${name}`);

test.each([
  ['v/1/a/b', { ref: { type: 'branch', name: 'v/1' }, path: 'a/b' }],
  ['v/2/a', { ref: { type: 'tag', name: 'v' }, path: '2/a' }],
  ['both', { ref: { type: 'branch', name: 'both' }, path: '' }],
  ['refs/tags/both/a', { ref: { type: 'tag', name: 'both' }, path: 'a' }],
  [`${id}/a`, { ref: { type: 'commit', name: id }, path: 'a' }],
  ['HEAD/a', { ref: undefined, path: 'a' }],
  ['other/a', undefined],
])('tells the ref from the path in %s', (text, match) => {
  expect(matchRef(text, (name) => refs.includes(name))).toEqual(match);
});
