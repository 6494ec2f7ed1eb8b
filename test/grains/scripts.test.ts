import { expect, test } from 'vitest';
import { runScript } from '../../src/grains/sdk/scripts.ts';
import { exporting, playbook } from '../support/client.ts';
import { createWorkspace, runGrain } from '../support/grain.ts';

async function run(text: string, args: string[] = [], env = {}) {
  const { workspace, log } = await createWorkspace({
    files: { 'my tools/s': text, 'my tools/near': 'export A=near' },
  });
  const result = await runScript({ source: { path: 'my tools/s' }, args }, env, workspace);
  await workspace.close();
  return { ...result, log: log() };
}

test.each([
  ['simply ends', 'export A=1'],
  ['ends with exit 0', '#!/bin/sh\nexport A=1\nexit 0\nexport A=2'],
  [
    'exits in a function, under strict options',
    '#!/bin/bash -eu\nset -o pipefail\nf() { export A=1; exit; }\nf',
  ],
  ['sets its own exit trap', "trap 'echo bye' EXIT\nexport A=1\nexit 0"],
  ['ends with exec', 'export A=1\nexec true'],
  ['redirects with exec', 'exec >/dev/null\nexport A=1'],
  ['exits a subshell', 'export A=1\n(export A=2; exit 0)\nB=unexported'],
  ['exports everything', 'set -a\nA=1'],
  ['changes its directory', 'cd /\nexport A=1'],
  ['returns', 'export A=1\nreturn 0'],
  ['was saved on Windows', '\uFEFF#!/usr/bin/env bash\r\nexport A=1\r\n'],
])('variables come back from a script that %s', async (_, text) => {
  const { env, failure } = await run(text);
  expect({ env, failure }).toEqual({ env: { A: '1' }, failure: undefined });
});

test('arguments stay text, values stay whole, and a variable can be unset', async () => {
  const text = '$(echo a) `b` "c\'\n=é*';
  const { env } = await run('export A="$1" COUNT=$#; unset GONE', [text, ''], { GONE: 'x', KEPT: 'y' });
  expect(env).toEqual({ A: text, COUNT: '2', GONE: null, KEPT: 'y' });
});

test.each(['$0', '${BASH_SOURCE[0]}'])('a script finds its neighbours through %s', async (self) => {
  expect((await run(`. "$(dirname "${self}")/near"`)).env).toEqual({ A: 'near' });
});

test('a script that runs only when it is not sourced does run', async () => {
  const { env } = await run('if [[ "${BASH_SOURCE[0]}" == "$0" ]]; then export A=1; fi');
  expect(env).toEqual({ A: '1' });
});

test('tracing shows the script and not the environment', async () => {
  const { log } = await run('#!/bin/bash -x\necho traced\nexit 0', [], { SECRET: 'hunter2' });
  expect(log).toContain('+ echo traced');
  expect(log).not.toContain('hunter2');
});

test('another interpreter gets the script and its arguments', async () => {
  const { log } = await run('#!/usr/bin/env python3\nimport sys; print(sys.argv[1:])', ['a b']);
  expect(log).toContain("['a b']");
});

test.each([
  ['echo oh dear; exit 3', 3],
  ['echo oh dear; false', 1],
  ['echo oh dear; false; exit', 1],
  ['#!/bin/sh -e\necho oh dear; false; true', 1],
])('%j fails with code %i and its last words', async (text, exitCode) => {
  const message = `The script "my tools/s" failed with exit code ${String(exitCode)}:\noh dear`;
  expect((await run(text)).failure).toMatchObject({ exitCode, error: { code: 'script_failed', message } });
});

const hooks = `scripts:
  pre-ansible-run:
    - source: { store: tools, path: first.sh }
      arguments: '{{ .inputs.word }}'
    - source: { path: second.sh }`;

test.each([
  ['deploy', hooks],
  ['destroy', `on-destroy:\n${`source: { path: site.yml }\n${hooks}`.replace(/^/gm, '  ')}`],
] as const)(
  'at %s, scripts from two repositories run in order, and their files and variables reach the playbook',
  async (phase, spec) => {
    const { outcome } = await runGrain({
      phase,
      spec: `env-vars: { TRAIL: start }\n${spec}`,
      inputs: { word: 'a b' },
      stores: { tools: { 'first.sh': 'printf %s "$1" > note\nexport TRAIL="$TRAIL first"\nexit 0' } },
      files: {
        'second.sh': 'export TRAIL="$TRAIL second"',
        'site.yml': playbook(
          exporting({ trail: "{{ lookup('env', 'TRAIL') }}", note: "{{ lookup('file', '~/note') }}" }),
        ),
      },
    });
    expect(outcome).toEqual({
      exitCode: 0,
      outputs: { trail: 'start first second', note: 'a b' },
      warnings: [],
    });
  },
);

test('a failing script stops the later scripts and the playbook', async () => {
  const { outcome, log } = await runGrain({
    spec: hooks,
    inputs: { word: 'a' },
    stores: { tools: { 'first.sh': 'exit 7' } },
    files: { 'second.sh': '', 'site.yml': playbook() },
  });
  expect(outcome).toMatchObject({ exitCode: 7, error: { code: 'script_failed', path: 'first.sh' } });
  expect(log).not.toMatch(/second\.sh|site\.yml/);
});

test('a missing script is named', async () => {
  await expect(
    runGrain({ spec: hooks, inputs: { word: 'a' }, files: { 'site.yml': '' } }),
  ).rejects.toMatchObject({
    problems: [{ code: 'script_not_found', path: 'first.sh' }],
  });
});
