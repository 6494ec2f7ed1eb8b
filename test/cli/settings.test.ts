import path from 'node:path';
import { expect, test } from 'vitest';
import { describeFailure } from '../../src/cli/failure.ts';
import { readSettings } from '../../src/cli/settings.ts';

function complaintAbout(flags, env) {
  try {
    readSettings(flags, env);
  } catch (error) {
    return describeFailure(error);
  }
}

test('with nothing given, or only empty values, the server stays on loopback', () => {
  const settings = readSettings({}, { GRAINYARD_HOST: '', GRAINYARD_PORT: '', GRAINYARD_ADMIN_TOKEN: '' });
  expect(settings).toMatchObject({ host: '127.0.0.1', port: 8080, leaseSeconds: 30, passEnv: [] });
  expect(settings.adminToken).toBeUndefined();
});

test('a flag wins over its variable, and zero is a value', () => {
  const env = { GRAINYARD_PORT: '9', GRAINYARD_CONCURRENCY: '0', GRAINYARD_PASS_ENV: 'A, B_2 c' };
  expect(readSettings({ port: '0', dataDir: 'here' }, env)).toMatchObject({
    port: 0,
    concurrency: 0,
    dataDir: path.resolve('here'),
    passEnv: ['A', 'B_2', 'c'],
  });
});

test('every wrong setting is named the way it was given', () => {
  expect(complaintAbout({ port: '70000' }, { GRAINYARD_LEASE_SECONDS: '1.5' })?.split('\n')).toEqual([
    '--port must be a whole number from 0 to 65535, not "70000".',
    'GRAINYARD_LEASE_SECONDS must be a whole number from 1 to 3600, not "1.5".',
  ]);
});

test.each(['DATABASE_URL', 'GRAINYARD_ADMIN_TOKEN', 'GRAINYARD_SECRET_KEY'])(
  'a wrong %s is refused without being repeated',
  (variable) => {
    const complaint = complaintAbout({}, { [variable]: 'hunter2' });
    expect(complaint).toContain(`${variable} must be`);
    expect(complaint).not.toContain('hunter2');
  },
);

test('a database may be reached over a Unix socket', () => {
  const DATABASE_URL = 'postgresql://grainyard@/grainyard?host=/run/postgresql';
  expect(readSettings({}, { DATABASE_URL }).databaseUrl).toBe(DATABASE_URL);
});
