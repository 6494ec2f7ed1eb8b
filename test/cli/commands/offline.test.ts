import { writeFile } from 'node:fs/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { grainyard } from '../../support/command-line.ts';
import { temporaryDirectory } from '../../support/server.ts';

const directory = await temporaryDirectory();
afterEach(() => vi.unstubAllEnvs());

test('validate and run point at the fault in its line', async () => {
  const file = `${directory}/bad.yaml`;
  await writeFile(file, 'spec_version: 2\ngrains:\n  web:\n    kind: ansibel\n');
  const excerpt = '  4 |     kind: ansibel\n    |           ^\n';

  const validated = await grainyard(
    'validate',
    'examples/blueprints/roles.yaml',
    file,
    `${directory}/none.yaml`,
  );
  expect(validated.code).toBe(1);
  for (const text of ['roles.yaml: valid\n', `${file}:4:11: error:`, excerpt, 'there is no such file'])
    expect(validated.stdout).toContain(text);
  expect((await grainyard('validate', '--json', file)).json()).toMatchObject([
    { valid: false, errors: [{ line: 4 }] },
  ]);
  expect(await grainyard('run', file, '--data-dir', directory)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(excerpt),
  });
});

test('doctor fails on a tool that is missing or too old, and says how to get it', async () => {
  await writeFile(`${directory}/git`, '#!/bin/sh\necho git version 2.9.1', { mode: 0o755 });
  vi.stubEnv('PATH', directory);
  const { code, json } = await grainyard('doctor', '--json');
  expect(code).toBe(1);
  expect(Object.fromEntries(json().checks.map((check) => [check.name, check]))).toMatchObject({
    git: { status: 'error', detail: expect.stringContaining('oldest') },
    'ansible-playbook': { status: 'error', hint: expect.stringContaining('ansible-core') },
    tofu: { status: 'warning' },
    postgres: { status: 'ok' },
    isolation: { status: 'warning' },
  });
});
