import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { preferWarm, warmUp } from '../../../../src/grains/ansible/warm/runner.ts';
import { hookFolder } from '../../../../src/grains/installs/share.ts';
import { resolveEnv } from '../../../../src/grains/sdk/commands.ts';
import type { Workspace } from '../../../../src/grains/sdk/workspace.ts';
import { createWorkspace, runGrain, temporaryFolder } from '../../../support/grain.ts';
import { ansiblesInPass } from '../../../support/tools.ts';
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
  const isWarm = (env: Record<string, string | null>) =>
    preferWarm({ file: 'ansible-playbook', args: [], env }, warmth, spy).warm === true;

  expect(given.filter((name) => !/^(LANG|LC_)/.test(name))).toEqual(['PYTHONUSERBASE']);
  expect(isWarm({ PYTHONPATH: hookFolder, TZ: 'Asia/Tokyo', ANSIBLE_FORKS: '1' })).toBe(true);
  const path = `${other}:${resolveEnv(workspace, {}).PATH}`;
  for (const env of [{ PYTHONPATH: '/lib' }, { LD_PRELOAD: '' }, { LANG: null }, { PATH: path }])
    expect(isWarm(env)).toBe(false);
  expect(said).toEqual([
    'Cold start: the run sets PYTHONPATH.',
    'Cold start: the run sets LD_PRELOAD.',
    'Cold start: the run sets LANG.',
    'Cold start: PATH leads to another ansible-playbook.',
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

test.each(ansiblesInPass)(
  'on $version a builtin module comes with bytecode, and is pipelined unless the author says otherwise',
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
    // Only the warm one has bytecode beside its sources.
    expect(Number(ours.outcome.outputs.bytes)).toBeGreaterThan(1.5 * Number(theirs.outcome.outputs.bytes));
  },
);

/** Has a command end between Ansible's two looks at it, and fails where Ansible would then sleep. */
const LATE_EXIT = `import os, selectors, subprocess
answers = [None]
subprocess.Popen.poll = lambda process: answers.pop() if answers else process.wait()
for kind in {selectors.PollSelector, selectors.DefaultSelector}:
    kind.select = lambda self, timeout=None, select=kind.select: select(self) if self.get_map() else os._exit(1)
`;

/** Some releases of 2.15 look twice only when they watch for a prompt, which `command` never does. */
const RUN_TRUE = `from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({})
module.exit_json(rc=module.run_command("true", prompt_regex="never")[0])
`;

/** Notes each time that the largest file of its payload is compiled. */
const COUNT_COMPILES = `import os, sys
def note(event, args):
    if event == "compile" and str(args[1]).endswith("module_utils/basic.py"):
        os.environ["COMPILED"] += "x"
sys.addaudithook(note)
`;

test.each(ansiblesInPass)(
  'on $version a warm playbook compiles a module once, does not idle after a command, and still notices a dead worker',
  async ({ bin }) => {
    const site = play(
      {
        shell: 'test "$COMPILED" = x',
        vars: { ansible_python_interpreter: '/usr/bin/python3' },
        environment: { PYTHONPATH: '{{ playbook_dir }}/count', COMPILED: '' },
        ignore_errors: true,
      },
      { run_true: {}, environment: { PYTHONPATH: '{{ playbook_dir }}/late' } },
      { debug: { msg: '{{ lookup("pipe", "kill -9 $PPID") }}' } },
    );
    const files = {
      'site.yml': site,
      'library/run_true.py': RUN_TRUE,
      'late/sitecustomize.py': LATE_EXIT,
      'count/sitecustomize.py': COUNT_COMPILES,
    };
    const [warm, cold] = await Promise.all([
      runGrain({ bin, files }),
      runGrain({ bin, files, warmRunners: undefined }),
    ]);
    expect([warm, cold].map(({ tasks }) => tasks.map(({ status }) => status).join())).toEqual([
      'ok,ok',
      'ignored,failed',
    ]);
    expect(warm.log).toContain('worker was found in a dead state');
  },
);
