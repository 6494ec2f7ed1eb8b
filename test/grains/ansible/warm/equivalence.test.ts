import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { runGrain, temporaryFolder, type Tree } from '../../../support/grain.ts';
import { ansibleVersions, ansiblesInPass, isSecondPass } from '../../../support/tools.ts';
import { writeTree } from '../packages.ts';
import { exporting } from '../remote.ts';

const play = (tasks: object[], more = {}) =>
  JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks, ...more }]);
const saying = (said: string) =>
  `from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(said="${said}")`;

/** Two of these have the same names for everything, and one of the names is a builtin module's. */
const clashing = (side: string): Tree => ({
  'ansible.cfg': `[defaults]\nroles_path = ${side}\nforks = ${side.length}\nvault_password_file = password`,
  password: side,
  [`${side}/common/tasks/main.yml`]: `- set_fact: { role: ${side} }`,
  'library/stat.py': saying(side),
  'filter_plugins/own.py': `class FilterModule:\n  def filters(self): return {"own": lambda text: text + "${side}"}`,
  'collections/ansible_collections/acme/tools/plugins/modules/tell.py': saying(side),
  'site.yml': play(
    [
      { stat: {}, register: 'module' },
      { 'acme.tools.tell': {}, register: 'collection' },
      exporting({
        said: '{{ [role, module.said, collection.said, "" | own] | unique }}',
        forks: '{{ ansible_forks }}',
      }),
    ],
    { roles: ['common'] },
  ),
});

const varied = (vaulted: string): Tree => ({
  password: 'open',
  'secret.yml': vaulted,
  'page.j2': '{{ secret }} on {{ ansible_facts.system }}',
  'bin/sudo': '#!/bin/sh\nwhile getopts HSnp:u: _; do :; done; shift $((OPTIND - 1)); BECAME=yes exec "$@"',
  // It leaves its file for Python to flush at the end.
  'callback_plugins/late.py': `import json, os
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    file = open(os.environ["LATE"], "w")
    file.write("flushed")`,
  'site.yml': play(
    [
      { setup: { gather_subset: '!all,!min,platform' } },
      { template: { src: 'page.j2', dest: '~/page' }, notify: 'read' },
      { meta: 'flush_handlers' },
      { command: 'echo later', async: 60, poll: 1, register: 'later' },
      {
        command: 'printenv BECAME',
        become: true,
        become_user: 'nobody',
        become_exe: '{{ playbook_dir | quote }}/bin/sudo',
        register: 'sudo',
      },
      { block: [{ command: 'false' }], rescue: [{ debug: {}, when: false }] },
      exporting({ said: '{{ [page.stdout, later.stdout, sudo.stdout] }}' }),
      { file: { path: '/missing', state: 'file' } },
    ],
    {
      vars_files: ['secret.yml'],
      handlers: [{ name: 'read', command: 'cat page chdir=~', register: 'page' }],
    },
  ),
});

/** A playbook's own module_utils replace Ansible's even inside a builtin module. */
const replacing: Tree = {
  'module_utils/basic.py': 'print(\'{"said": "replaced"}\')\nraise SystemExit',
  'site.yml': play([{ stat: { path: '/' }, register: 'it' }, exporting({ said: '{{ it.said }}' })]),
};

test.each(ansiblesInPass)(
  'playbooks run at once end the same, warm and cold, on $version',
  async ({ bin }) => {
    const folder = await temporaryFolder();
    await writeFile(join(folder, 'password'), 'open');
    const { stdout: vaulted } = await execa(
      join(bin, 'ansible-vault'),
      ['encrypt', '--vault-password-file', join(folder, 'password')],
      { input: 'secret: hidden', env: { HOME: folder, LC_ALL: 'C.UTF-8' } },
    );
    const runAll = (way: 'Warm' | 'Cold') =>
      Promise.all(
        [
          { files: clashing('left') },
          { files: clashing('right') },
          { files: varied(vaulted), spec: 'command-arguments: --vault-password-file=password' },
          { files: replacing },
          { files: { 'site.yml': play([{ no_such_module: {} }]) } },
        ].map(async (grain) => {
          const { outcome, tasks, log } = await runGrain({
            ...grain,
            bin,
            env: { LATE: join(folder, way) },
            isolation: { enabled: true, hide: [] },
            ...(way === 'Cold' && { warmRunners: undefined }),
          });
          expect(log).toContain(`\n${way} start`);
          return { ...outcome, tasks: tasks.map((task) => ({ ...task, durationMs: 0 })) };
        }),
      );

    const [warm, cold] = await Promise.all([runAll('Warm'), runAll('Cold')]);
    expect(warm).toEqual(cold);
    expect(warm.map(({ exitCode, outputs }) => [exitCode, outputs.said, Number(outputs.forks ?? 0)])).toEqual(
      [
        [0, ['left'], 4],
        [0, ['right'], 5],
        [2, ['hidden on Linux', 'later', 'yes'], 0],
        [0, 'replaced', 0],
        [4, undefined, 0],
      ],
    );
    expect((await execa('cat', ['Warm', 'Cold'], { cwd: folder })).stdout).toBe('flushedflushed');
  },
);

async function runBothWays(grain: Parameters<typeof runGrain>[0]) {
  const [warm, cold] = await Promise.all([runGrain(grain), runGrain({ ...grain, warmRunners: undefined })]);
  const resultOf = ({ outcome, tasks }: typeof warm) => [
    outcome,
    tasks.map((task) => ({ ...task, durationMs: 0 })),
  ];
  expect(warm.log).toContain('\nWarm start.');
  expect(warm.log).not.toContain('WARNING');
  expect(resultOf(warm)).toEqual(resultOf(cold));
  return warm.outcome.outputs;
}

/** Each pass tests one release at length. The second also takes a look at those in between. */
const between = isSecondPass ? ansibleVersions.slice(1, -1) : [];

test.each(between)('a short playbook ends the same, warm and cold, on release $version', async ({ bin }) => {
  const site = play([
    { ping: { data: '{{ 6 * 7 }}' }, register: 'it' },
    exporting({ said: '{{ it.ping }}' }),
  ]);
  expect(await runBothWays({ bin, files: { 'site.yml': site } })).toEqual({ said: '42' });
});

/** Has a worker still be there when its play ends, as on a busy machine. */
const LINGERING = `import time
from ansible.executor.task_queue_manager import FinalQueue
from ansible.plugins.callback import CallbackBase
send = FinalQueue.send_task_result
FinalQueue.send_task_result = lambda *args, **kwargs: (send(*args, **kwargs), time.sleep(0.3))
class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0`;

test.each(between.filter(({ version }) => version === '2.19'))(
  'on $version a worker that outlasts its play does not stall the next',
  async ({ bin }) => {
    const plays = [[{ debug: {} }, { ping: {} }, { debug: {} }], [exporting({ said: 'done' })]].map(
      (tasks) => ({
        ...{ hosts: 'localhost', gather_facts: false, tasks },
      }),
    );
    const files = { 'site.yml': JSON.stringify(plays), 'callback_plugins/linger.py': LINGERING };
    const { outcome } = await runGrain({ bin, files, env: { ANSIBLE_FORKS: '1' } });
    expect(outcome.outputs).toEqual({ said: 'done' });
  },
);

test.each(ansiblesInPass)(
  'on $version a requirement replaces a library that the runner has loaded',
  async ({ bin }) => {
    // The installed Jinja, as a wheel with one more filter.
    const wheels = await temporaryFolder();
    const source = await writeTree(await temporaryFolder(), {
      'Jinja2-3.1.99.dist-info/METADATA': 'Metadata-Version: 2.1\nName: Jinja2\nVersion: 3.1.99\n',
      'Jinja2-3.1.99.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'Jinja2-3.1.99.dist-info/RECORD': '',
    });
    const pack = `import jinja2, shutil, os
shutil.copytree(jinja2.__path__[0], "jinja2", ignore=shutil.ignore_patterns("__pycache__"))
open("jinja2/filters.py", "a").write("FILTERS['upper'] = lambda text: 'replaced'")
os.rename(shutil.make_archive("${wheels}/it", "zip"), "${wheels}/Jinja2-3.1.99-py3-none-any.whl")`;
    await execa(join(bin, 'python3'), ['-c', pack], { cwd: source });
    const files = {
      'requirements.txt': 'Jinja2==3.1.99',
      'site.yml': play([
        { ping: { data: '{{ "a" | upper }}' }, register: 'it' },
        exporting({ said: '{{ it.ping }}' }),
      ]),
    };
    const place = { bin, agentDirectory: await temporaryFolder(), env: { PIP_FIND_LINKS: wheels } };
    expect(await runBothWays({ ...place, files })).toEqual({ said: 'replaced' });
  },
);
