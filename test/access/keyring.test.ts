import { expect, test } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';

const keyring = createKeyring('11'.repeat(32));

test('a sealed value opens whole, and looks different each time', () => {
  const value = { z: 'nul \0 and half a pair \ud800', a: [1, null] };
  expect(JSON.stringify(keyring.open('inputs', keyring.seal('inputs', value)))).toBe(JSON.stringify(value));
  expect(keyring.seal('inputs', value)).not.toBe(keyring.seal('inputs', value));
});

test('it opens neither for another purpose nor with another key', () => {
  const sealed = keyring.seal('inputs', 'x');
  expect(() => keyring.open('outputs', sealed)).toThrow('authenticate');
  expect(() => createKeyring('22'.repeat(32)).open('inputs', sealed)).toThrow('GRAINYARD_SECRET_KEY');
});
