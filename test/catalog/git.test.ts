import { afterEach, expect, test, vi } from 'vitest';
import { askGit, runGit } from '../../src/catalog/git.ts';

afterEach(() => {
  vi.unstubAllEnvs();
});

test("git sees none of the server's secrets or git variables", async () => {
  vi.stubEnv('GRAINYARD_SECRET_KEY', 's3cret');
  vi.stubEnv('DATABASE_URL', 's3cret');
  vi.stubEnv('GIT_DIR', 's3cret');
  const environment = await askGit(['-c', 'alias.environment=!env', 'environment'], {});
  expect(environment).toContain('GIT_TERMINAL_PROMPT=0');
  expect(environment.includes('s3cret')).toBe(false);
});

test('a time-out also ends the processes that git started', async () => {
  const hanging = runGit(['-c', 'alias.hang=!sleep 300', 'hang'], { timeoutSeconds: 0.2 });
  await expect(hanging).rejects.toMatchObject({ kind: 'timed_out' });
});

test('git runs no command that poses as a URL', async () => {
  await expect(runGit(['ls-remote', 'ext::true'])).rejects.toThrow("transport 'ext' not allowed");
});

test('output over the limit is a failure, never a cut-off result', async () => {
  await expect(runGit(['version'], { maxBytes: 5 })).rejects.toMatchObject({ kind: 'too_large' });
});
