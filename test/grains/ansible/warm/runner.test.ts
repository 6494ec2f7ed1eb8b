import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resolveEnv } from '../../../../src/grains/commands.ts';
import { hookFolder } from '../../../../src/grains/installs/share.ts';
import { preferWarm, warmUp } from '../../../../src/grains/ansible/warm/runner.ts';
import type { Workspace } from '../../../../src/grains/workspace.ts';
import { createWorkspace, runGrain, temporaryFolder } from '../../../support/grain.ts';
import { ansibleVersions } from '../../../support/tools.ts';
import { exporting } from '../remote.ts';

const play = (...tasks: object[]) => JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]);

test('a playbook starts cold, and says why, wherever a new Python could differ', async () => {
  const { workspace } = await createWorkspace({ env: { https_proxy: 'http://user:secret@127.0.0.1:1' } });
  const said: string[] = [];
  const given: string[] = [];
  const spy: Workspace = {
    ...workspace,
    say: (line) => void said.push(line),
    warmUp: ({ env }) => Promise.resolve(void given.push(...Object.keys(env))),
  };
  const warmth = await warmUp(spy);
  const other = await temporaryFolder();
  await writeFile(join(other, 'ansible-playbook'), '#!/usr/bin/python3\n', { mode: 0o755 });
  const isWarm = async (env: Record<string, string | null>) =>
    (await preferWarm({ file: 'ansible-playbook', args: [], env }, warmth, spy)).warm === true;

  expect(given.filter((name) => !/^(LANG|LC_)/.test(name))).toEqual(['PYTHONUSERBASE']);
  expect(await isWarm({ PYTHONPATH: hookFolder, TZ: 'Asia/Tokyo', ANSIBLE_FORKS: '1' })).toBe(true);
  const path = `${other}:${resolveEnv(workspace, {}).PATH}`;
  for (const env of [
    { PYTHONPATH: '/lib' },
    { LD_PRELOAD: '' },
    { LANG: null },
    { PATH: path },
    { GRAINYARD_PYTHON_LIBRARIES: '/lib' },
  ])
    expect(await isWarm(env)).toBe(false);
  expect(said).toEqual([
    'Cold start: the run sets PYTHONPATH.',
    'Cold start: the run sets LD_PRELOAD.',
    'Cold start: the run sets LANG.',
    'Cold start: PATH leads to another ansible-playbook.',
    'Cold start: the playbook has a requirements.txt.',
  ]);
});

test('an untested release of Ansible starts cold', async () => {
  const bin = await temporaryFolder();
  const packages = join(bin, 'venv/ansible');
  await mkdir(packages, { recursive: true });
  await writeFile(join(packages, '__init__.py'), '');
  await writeFile(join(packages, 'release.py'), '__version__ = "2.99.0"');
  const python = `#!/bin/sh\nPYTHONPATH=${bin}/venv exec /usr/bin/python3 "$@"`;
  await writeFile(join(bin, 'python3-own'), python, { mode: 0o755 });
  await writeFile(join(bin, 'ansible-playbook'), `#!${bin}/python3-own\nprint("ran")`, { mode: 0o755 });
  const { log } = await runGrain({ bin, files: { 'site.yml': play() } });
  expect(log).toContain('Cold start: the warm runner is not tested with ansible-core 2.99.0.\nran');
});

test.each(ansibleVersions)(
  'on $version a builtin module comes ready built, and is pipelined unless the author says otherwise',
  async ({ bin }) => {
    // The module's process is the shell's parent. Pipelined, it has no file among its arguments.
    const site = play(
      {
        shell: 'cat /proc/$PPID/cmdline; cat ~/.ansible/tmp/*/ansiballz_cache/*command* | wc -c >&2',
        register: 'it',
      },
      exporting({ pipelined: '{{ "AnsiballZ" not in it.stdout }}', bytes: '{{ it.stderr }}' }),
    );
    const [ours, theirs] = await Promise.all([
      runGrain({ bin, files: { 'site.yml': site } }),
      runGrain({
        bin,
        files: { 'site.yml': site, 'ansible.cfg': '[connection]\npipelining = no' },
        warmRunners: undefined,
      }),
    ]);
    expect([ours.outcome.outputs.pipelined, theirs.outcome.outputs.pipelined]).toEqual([true, false]);
    // Only the ready one has bytecode beside its sources.
    expect(Number(ours.outcome.outputs.bytes)).toBeGreaterThan(1.5 * Number(theirs.outcome.outputs.bytes));
  },
);
