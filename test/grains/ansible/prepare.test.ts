import { describe, expect, test } from 'vitest';
import { createRenderer } from '../../../src/blueprint/renderer.ts';
import { prepareRun } from '../../../src/environments/planning/prepare.ts';
import { prepareGrain, readGrain, scopeOf } from '../../support/grain.ts';

const refusal = (code: string, text: string) =>
  expect.objectContaining({
    problems: [expect.objectContaining({ code, message: expect.stringContaining(text) })],
  });

const stepOf = (spec: string, x: unknown) => prepareGrain({ spec, inputs: { x } })?.job.steps[0];

describe('variables', () => {
  const text = (value: string) => ({ __ansible_unsafe: value });

  test.each([
    ['{{ .inputs.x }}', 'plain', 'plain'],
    ['{{ .inputs.x }}', '{% x %}', text('{% x %}')],
    ['{{ .inputs.x }}', '{# x #}', text('{# x #}')],
    [
      '{{ .inputs.x }}',
      '#jinja2:variable_start_string:"["\n[ 1 }}',
      text('#jinja2:variable_start_string:"["\n[ 1 }}'),
    ],
    ['{{ .inputs.x }}', 'ends {', text('ends {')],
    ['{{ .inputs.x }}{{ .inputs.x }} 1 }}', '{', text('{{ 1 }}')],
    ['{% raw %}{{% endraw %}{{ .inputs.x }}', '{ 1 }}', text('{{ 1 }}')],
    ['{{ .inputs.x }}', { a: [1, '{{ b }}', null] }, { a: [1, text('{{ b }}'), null] }],
    ['{% raw %}{{ 1 + {% endraw %}{{ .inputs.x }} }}', '2', '{{ 1 + 2 }}'],
  ])('%s with %j becomes %j', (template, x, expected) => {
    expect(stepOf(`inputs: { v: '${template}' }`, x)?.extraVars).toEqual({ v: expected });
  });

  test.each(['{{ ', '{% if ', '{# ', '{{ "}}" ~ ', '{{ {"a": {"b": 1}} ~ ', '{{ a }} {{ "'])(
    'text after the open Jinja %j is refused',
    (open) => {
      expect(() => stepOf(`inputs: { v: '{% raw %}${open}{% endraw %}{{ .inputs.x }}' }`, 'word')).toThrow(
        refusal('unsafe_value', '.inputs.x'),
      );
    },
  );

  test.each([
    [`inputs: { v: '{{ .inputs.x }}' }`, { a: [{ __ansible_vault: 'v' }] }, '__ansible_vault'],
    [`inputs: { v: '{{ .inputs.x }}' }`, { '{{ k }}': 1 }, '{{ k }}'],
    [`inputs: { _: '{{ .inputs.x }}' }`, { ansible_connection: 'local' }, 'ansible_connection'],
    [`inputs: { _: '{{ .inputs.x }}' }`, { grainyard_text_1: '' }, 'grainyard_text_1'],
    [`inputs: { 'ansible{{ .inputs.x }}': 1 }`, '_user', 'ansible_user'],
    [`inventory-file: { all: { hosts: { '{{ .inputs.x }}': } } }`, '{{ h }}', '{{ h }}'],
    [`inventory-file: { all: { hosts: '{{ .inputs.x }}' } }`, '{{ h }}', '{{ h }}'],
    [`inventory-file: { '{{ .inputs.x }}': { hosts: { a: } } }`, '{% g %}', '{% g %}'],
    [`inventory-file: { all: { hosts: { '{{ .inputs.x }}': } } }`, '-V', 'as an option'],
    [`inventory-file: { all: { hosts: { a: { ansible_host: '{{ .inputs.x }}' } } } }`, '-V', 'as an option'],
    [`inventory-file: { all: { vars: '{{ .inputs.x }}' } }`, { ansible_user: 'u' }, 'ansible_user'],
    [
      `inventory-file: '{{ .inputs.x }}'`,
      { a: { children: { b: { hosts: { h: { ansible_port: 1 } } } } } },
      'ansible_port',
    ],
    [`env-vars: { ANSIBLE_REMOTE_USER: '{{ .inputs.x }}' }`, '{{ u }}', 'ANSIBLE_REMOTE_USER'],
    ...['BASH_ENV', 'ENV', 'LD_PRELOAD', 'PATH', 'PYTHONPATH', 'ANSIBLE_CONFIG', 'https_proxy'].map(
      (name) => [`env-vars: { _: '{{ .inputs.x }}' }`, { [name]: 'v' }, name] as const,
    ),
  ])('%s with %j is refused by name', (spec, x, name) => {
    expect(() => stepOf(spec, x)).toThrow(refusal('unsafe_value', name));
  });

  test('the author may set what a supplied value may not', () => {
    const spec = `
inputs: { ansible_user: '{{ .inputs.x }}' }
env-vars: { PYTHONPATH: '{{ .inputs.x }}', PORTS: [1, 2] }
inventory-file: { all: { hosts: { '{{ .inputs.x }}': { ansible_become: yes } } } }`;
    expect(stepOf(spec, 'ansible_1')).toMatchObject({
      extraVars: { ansible_user: 'ansible_1' },
      env: { PYTHONPATH: 'ansible_1', PORTS: '[1,2]' },
      inventory: { all: { hosts: { ansible_1: { ansible_become: true } } } },
    });
  });

  test('hosts that Ansible would skip with a warning are refused', () => {
    expect(() => stepOf('inventory-file: { web: { hosts: [a, b] } }', '')).toThrow(
      refusal('invalid_inventory', 'inventory-file.web.hosts'),
    );
  });

  test('a variable that no process could be given is refused', () => {
    expect(() => stepOf(`env-vars: { _: '{{ .inputs.x }}' }`, { 'A=B': 'c' })).toThrow(
      refusal('invalid_env_var', '"A=B"'),
    );
  });
});

describe('command-arguments', () => {
  const wordsOf = (template: string, x: string) =>
    stepOf(`command-arguments: ${JSON.stringify(template.replaceAll('X', '{{ .inputs.x }}'))}`, x)?.words.map(
      (word) => word.join('/home'),
    );

  test.each([
    ['--tags X', 'a b', ['--tags', 'a b']],
    ['--tags=X', '-a', ['--tags=-a']],
    ['-vlX', 'web', ['-vlweb']],
    ['-e v=X', 'a=b', ['-e', 'v=a=b']],
    [`-e "v='X'"`, 'a b=c', ['-e', "v='a b=c'"]],
    [`-e '{"v": "X"}'`, 'a, b', ['-e', '{"v": "a, b"}']],
    ['-e @vars/X.yml', 'test', ['-e', '@vars/test.yml']],
    ['--diff X', '', ['--diff']],
    ['{{ .inputs.x | raw }}', '--diff -e a=b', ['--diff', '-e', 'a=b']],
    [
      '--key-file ~/k -e@~/v -l ~web -e v=X',
      '~/x',
      ['--key-file', '/home/k', '-e@/home/v', '-l', '~web', '-e', 'v=~/x'],
    ],
  ])('%s with %j gives %j', (template, x, expected) => {
    expect(wordsOf(template, x)).toEqual(expected);
  });

  test.each([
    ['X', '--check'],
    ['--become X', 'other.yml'],
    ['--tags X', '-ea=b'],
    ['--X', 'check'],
    ['-vX', 'ea=b'],
    ['-e X', 'a=b'],
    ['-e X', '@file'],
    ['-i inventories/X', '../prod'],
    ['-e @vars/X', '../../file'],
    ['-e v=X', 'a b=c'],
    ['--extra v=X', 'a\tb=c'],
    ['-e v=X', '\\x7b\\x7b 1 }}'],
    [`-e "v='X'"`, "a' b='c"],
    [`-e '{"v": "X"}'`, 'a", "b": "c'],
    [`-e '{"v": X}'`, '1,b:2'],
    ['-e v=X', '{{1}}'],
    ['-e v=XX', '{'],
    ['-i X,', 'a,-V'],
    ['{{ .inputs.x | raw }}', '-e v={{1}}'],
  ])('%s with %j is refused', (template, x) => {
    expect(() => wordsOf(template, x)).toThrow(refusal('unsafe_value', '.inputs.x'));
  });
});

describe('the spec', () => {
  test('without on-destroy there is nothing to destroy', () => {
    expect(prepareGrain({ phase: 'destroy' })).toBeUndefined();
  });

  test.each([
    ['on-destroy:\n  source: { path: a.yml }\n  inptus: {}', 'inptus'],
    ['on-destroy:\n- source: { path: a.yml }\n  inptus: {}', 'inptus'],
  ])('an unknown key in %j is only a warning', (spec, key) => {
    const { errors, warnings } = readGrain({ spec });
    expect(errors).toEqual([]);
    expect(warnings).toMatchObject([{ message: expect.stringContaining(key) }]);
  });

  test.each([
    ['scripts: { pre-ansible-run: a }', 'invalid_value'],
    ['on-destroy: { source: { path: a.yml }, scripts: { pre-ansible-run: [a] } }', 'invalid_value'],
    ['scripts: { pre-ansible-run: { source: { path: ../a.sh } } }', 'path_escapes_repository'],
    ['on-destroy: { source: { path: a.yml }, authentication: [other] }', 'unsupported_feature'],
  ])('%s is refused as %s, not ignored', (spec, code) => {
    expect(readGrain({ spec }).errors).toMatchObject([{ code }]);
  });

  test("a supplied value is one of a script's arguments, unless no program could be given it", () => {
    const spec = `scripts: { pre-ansible-run: { source: { path: a.sh }, arguments: '-n "a b" {{ .inputs.x }}' } }`;
    expect(stepOf(spec, '$(c) "d')?.scripts).toEqual([
      { source: { path: 'a.sh' }, args: ['-n', 'a b', '$(c) "d'] },
    ]);
    expect(() => stepOf(spec, 'a\0b')).toThrow(refusal('invalid_template', 'NUL'));
  });

  test('on-destroy inherits the agent, credentials and env-vars, and has inputs, arguments and scripts of its own', () => {
    const { blueprint } = readGrain({
      spec: `
agent: { name: lab }
authentication: [deploy-key]
env-vars: { KEPT: a, CHANGED: b }
inputs: { a: 1 }
inventory-file: { all: { hosts: { web: } } }
command-arguments: --diff
scripts: { pre-ansible-run: { source: { path: up.sh } } }
on-destroy:
  source: { path: down.yml }
  env-vars: { CHANGED: c }
  scripts: { pre-ansible-run: { source: { store: tools, path: down.sh } } }`,
    });
    const [run] =
      blueprint?.grains.map((definition) =>
        prepareRun({ type: 'grain', definition }, 'destroy', createRenderer(scopeOf({}))),
      ) ?? [];
    const [source, script] = [{ path: 'down.yml' }, { store: 'tools', path: 'down.sh' }];
    expect(run).toMatchObject({
      agent: 'lab',
      spec: {
        credentials: ['deploy-key'],
        sources: [source, script, { path: 'site.yml' }, { path: 'up.sh' }],
      },
    });
    const own = { source, inputs: {}, extraVars: {}, words: [], scripts: [{ source: script, args: [] }] };
    expect(run?.spec.job).toEqual({
      steps: [{ ...own, env: { KEPT: 'a', CHANGED: 'c' }, inherits: true }],
      deploy: expect.objectContaining({ words: [['--diff']] }),
    });
  });
});

describe('a run that changes nothing does not count', () => {
  const teardown = 'on-destroy: { source: { path: down.yml } }';

  test.each(['--check', '--chec', '-C', '-vC', '-DC --tags a'])('%s is refused', (words) => {
    expect(() => prepareGrain({ spec: `command-arguments: ${words}` })).toThrow(
      refusal('dry_run_not_supported', 'change nothing'),
    );
  });

  test.each(['--syntax-check', '--list-hosts', '--version'])(
    '%s is refused where there is a teardown',
    (words) => {
      expect(() => prepareGrain({ spec: `command-arguments: ${words}\n${teardown}` })).toThrow(
        refusal('dry_run_not_supported', words),
      );
      const spec = `on-destroy: { source: { path: down.yml }, command-arguments: ${words} }`;
      expect(() => prepareGrain({ spec, phase: 'destroy' })).toThrow(refusal('dry_run_not_supported', words));
    },
  );

  test("an option's value is no switch", () => {
    expect(prepareGrain({ spec: `command-arguments: -tC -e a=-C --limit=-C\n${teardown}` })).toBeDefined();
  });
});
