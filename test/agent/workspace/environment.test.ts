import { execa } from 'execa';
import { expect, test } from 'vitest';
import { inheritedEnvironment } from '../../../src/agent/workspace/environment.ts';

test("a run inherits the allow-list and what was asked for, and none of the server's secrets", () => {
  const kept = { PATH: '/bin', TZ: 'UTC', https_proxy: 'p', NO_PROXY: 'n', SSL_CERT_FILE: 'c', REGION: 'r' };
  const dropped = { DATABASE_URL: 'd', GRAINYARD_SECRET_KEY: 'k', HOME: '/h', SSH_AUTH_SOCK: 's' };
  expect(inheritedEnvironment({ ...kept, ...dropped }, ['REGION', 'UNSET'])).toEqual({
    ...kept,
    LANG: expect.stringMatching(/UTF-8$/),
  });
});

test.each([
  {},
  { LANG: 'C' },
  { LC_ALL: 'POSIX' },
  { LANG: 'xx_XX.UTF-8' },
  { LC_CTYPE: 'de_DE.ISO-8859-1' },
])('a working UTF-8 locale results from %j', async (locale) => {
  const env = inheritedEnvironment({ PATH: process.env.PATH, ...locale }, []);
  const { stdout, stderr } = await execa('locale', ['charmap'], { env, extendEnv: false });
  expect({ stdout, stderr }).toEqual({ stdout: 'UTF-8', stderr: '' });
});

test('an installed UTF-8 locale is kept', () => {
  const { LANG } = inheritedEnvironment({}, []);
  expect(inheritedEnvironment({ LC_TIME: LANG }, []).LC_TIME).toBe(LANG);
});
