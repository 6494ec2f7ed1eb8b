import { describe, expect, test } from 'vitest';
import { ExactNumber } from '../../src/json.ts';
import { read, readValid, withSpec } from './fixtures.ts';

const DIAMOND = `---
spec_version: 2-preview
description: Café
metadata: { display-name: Diamond }
inputs:
  AWS Region: { default: eu }
  repo:
labels:
  - region: '{{ .inputs.["AWS Region"] }}'
outputs:
  url: { value: '{{ .grains.join.outputs.url }}', kind: link, quick: true }
grains:
  App Instance:
    kind: task
    spec:
      source: { store: infra, path: a.yaml }
      agent: { name: edge }
      outputs: [id, spare]
      on-destroy:
        inputs: { id: '{{ .grains.["App Instance"].outputs.own }}' }
  left: { kind: task, depends-on: App Instance }
  right: { kind: task, depends-on: [App Instance] }
  join:
    kind: task
    depends-on: left, right
    spec:
      source: { store: '{{ .inputs.repo }}', path: b.yaml }
      inputs:
        - id: '{{ .grains.["App Instance"].outputs.id }}'
        - key: '{{ .grains.left.outputs | key_access: "k" }}'
        - optional: '{{ .grains.left.outputs.a | default: 1 }}{% if .grains.left.outputs.b %}{{ .grains.left.outputs.b }}{% endif %}'
        - source: { store: data }
        - token: '{{ .params.Token }}{{ .params.spare | default: "" }}'
`;

describe('a valid file', () => {
  test('gives the graph, what each grain reads and the outputs that others need', () => {
    const { grains, outputs, labels } = readValid(DIAMOND);
    expect(grains.map(({ name, dependsOn, requiredOutputs }) => [name, dependsOn, requiredOutputs])).toEqual([
      ['App Instance', [], ['id']],
      ['left', ['App Instance'], ['k']],
      ['right', ['App Instance'], []],
      ['join', ['left', 'right'], ['url']],
    ]);
    expect(grains[0]).toMatchObject({
      agent: 'edge',
      declaredOutputs: ['id', 'spare'],
      line: 13,
      reads: { grains: [] },
    });
    expect(grains[3].reads).toEqual({
      inputs: ['repo'],
      params: ['token', 'spare'],
      outputs: ['id', 'k', 'a', 'b'],
      grains: ['App Instance', 'left'],
    });
    expect(outputs).toMatchObject([{ name: 'url', kind: 'link', quick: true, reads: { grains: ['join'] } }]);
    expect(labels).toEqual([{ key: 'region', value: '{{ .inputs.["AWS Region"] }}' }]);
  });

  test('mentions the literal names that must exist', () => {
    expect(read(DIAMOND).mentions).toEqual([
      { type: 'repository', name: 'infra', line: 16, column: 24 },
      { type: 'agent', name: 'edge', line: 17, column: 22 },
      { type: 'parameter', name: 'Token', line: 33, column: 22 },
    ]);
  });

  const utf16 = (text) => Buffer.from(text, 'utf16le');
  test.each([
    ['a BOM', Buffer.from(`\uFEFF${DIAMOND}`)],
    ['CRLF', DIAMOND.replaceAll('\n', '\r\n')],
    ['UTF-16 LE with a BOM and CRLF', utf16(`\uFEFF${DIAMOND.replaceAll('\n', '\r\n')}`)],
    ['UTF-16 BE with a BOM', utf16(`\uFEFF${DIAMOND}`).swap16()],
    ['a closing ---', `${DIAMOND}---\n`],
  ])('reads the same with %s', (_, content) => {
    expect(read(content)).toEqual(read(DIAMOND));
  });

  test('keeps the text of scalars that a number would lose, and reads Ansible booleans where the kind asks', () => {
    const values =
      '{ a: 0644, b: 1.10, c: 1e3, d: 12345678901234567890, e: 1.5, f: yes, g: "no", h: [Off], i: ~ }';
    const { spec } = readValid(withSpec(`inventory-file: ${values}`, 'env-vars: { A: yes }')).grains[0];
    expect(spec['inventory-file']).toEqual({
      a: '0644',
      b: '1.10',
      c: '1e3',
      d: new ExactNumber('12345678901234567890'),
      e: 1.5,
      f: true,
      g: 'no',
      h: [false],
      i: null,
    });
    expect(spec['env-vars']).toEqual([{ name: 'A', value: 'yes' }]);
  });

  test('resolves anchors and merge keys, own keys first', () => {
    const { spec } = readValid(
      withSpec('inventory-file:', '  x: &x { a: 1, b: 1 }', '  y: { b: 2, <<: [*x, { a: 3, c: 3 }] }'),
    ).grains[0];
    expect(spec['inventory-file'].y).toEqual({ a: 1, b: 2, c: 3 });
  });

  test('passes a vault value on without reading it as a template', () => {
    const { spec } = readValid(withSpec('inputs:', '  - a: !vault "{{ x"')).grains[0];
    expect(spec.inputs).toEqual([{ name: 'a', value: { __ansible_vault: '{{ x' } }]);
  });

  test('drops null sections at any depth', () => {
    const text = `${withSpec('inputs:', 'env-vars: []', 'agent:', 'on-destroy:', '  - source: { path: a, branch: }')}inputs:\noutputs:\n`;
    expect(readValid(text).grains[0].spec).toEqual({
      inputs: [],
      'env-vars': [],
      'on-destroy': [{ source: { path: 'a' }, inputs: [], 'env-vars': [] }],
    });
  });

  test('understands older spellings', () => {
    const { blueprint, warnings } = read(`spec_version: "2"
inputs:
  a: { type: execution-host }
  b: { display-style: masked, title: B, default: True, allowed-values: [True, 1.0] }
  c: { type: numeric, default: 3 }
grains:
  a:
    kind: task
    tf-version: 1.10
    on-destroy: { env_vars: [B: 2] }
    spec: { host: { compute-service: edge }, env_vars: [A: 1] }`);
    expect(warnings).toMatchObject([
      { code: 'boolean_as_text', hint: expect.stringContaining('type: boolean') },
    ]);
    expect(blueprint.inputs).toMatchObject([
      { type: 'agent' },
      { type: 'string', sensitive: true, description: 'B', default: 'True', allowedValues: ['True', '1.0'] },
      { type: 'number', default: 3 },
    ]);
    expect(blueprint.grains[0]).toMatchObject({
      agent: 'edge',
      spec: { version: '1.10', 'env-vars': [{ name: 'A' }], 'on-destroy': { 'env-vars': [{ name: 'B' }] } },
    });
  });

  test("takes the names of JavaScript's own properties as any others", () => {
    const { grains, inputs } = readValid(`inputs: { __proto__: , constructor: }
grains:
  __proto__: { kind: task, spec: { inputs: { __proto__: { __proto__: '{{ .inputs.__proto__ }}' } } } }
  constructor: { kind: task, depends-on: __proto__, spec: { version: '{{ .grains.__proto__.outputs.toString }}' } }`);
    expect(inputs.map(({ name }) => name)).toEqual(['__proto__', 'constructor']);
    expect(JSON.stringify(grains[0].spec.inputs)).toBe(
      '[{"name":"__proto__","value":{"__proto__":"{{ .inputs.__proto__ }}"}}]',
    );
    expect(grains[0].requiredOutputs).toEqual(['toString']);
  });
});

const grains = (...lines) => `spec_version: 2\ngrains:\n${lines.map((line) => `  ${line}\n`).join('')}`;
const withInput = (body) => `${withSpec()}inputs:\n  name: ${body}\n`;
const summary = ({ code, line, column, message, hint }) => [code, `${line}:${column}`, `${message} ${hint}`];

test.each([
  ['invalid_yaml', '6:16', 'Nested mappings', withSpec('version: a: b')],
  ['invalid_yaml', '6:16', '*x', withSpec('version: *x')],
  ['invalid_yaml', '6:27', '*x', withSpec('inventory-file: &x [*x]')],
  ['invalid_yaml', '6:1', 'more than one', `${withSpec()}---\na: 1`],
  ['invalid_encoding', '2:4', 'UTF-8', Buffer.from('a: 1\nb: \xe9\n', 'latin1')],
  ['invalid_value', '1:1', 'must be a map', '- a'],
  ['no_grains', '1:1', 'is empty', ''],
  ['duplicate_key', '7:7', 'line 6', withSpec('version: 1', 'version: 2')],
  ['duplicate_key', '7:7', '"host"', withSpec('agent: a', 'host: b')],
  ['unsupported_spec_version', '1:15', 'Version 1', 'spec_version: 1\napplications: []'],
  [
    'dependency_cycle',
    '3:32',
    'a -> b -> a',
    grains('a: { kind: task, depends-on: b }', 'b: { kind: task, depends-on: a }'),
  ],
  ['dependency_cycle', '3:32', 'a -> a', grains('a: { kind: task, depends-on: a }')],
  [
    'unknown_dependency',
    '4:38',
    'mean "web"',
    grains('web: { kind: task }', 'b: { kind: task, depends-on: "web, webb" }'),
  ],
  [
    'undeclared_input',
    '8:14',
    'mean "name"',
    `${withSpec('version: |', '  one', '  a {{ .inputs.nmae }}')}inputs: { name: }`,
  ],
  ['undeclared_input', '6:29', '"host"', withSpec(`inventory-file: { '{{ inputs.host }}': }`)],
  [
    'not_an_ancestor',
    '6:20',
    'Add "b"',
    `${withSpec(`version: '{{ .grains.b.outputs.x }}'`)}  b: { kind: task }`,
  ],
  ['not_an_ancestor', '6:20', 'its own', withSpec(`version: '{{ .grains.a.outputs.x }}'`)],
  ['not_an_ancestor', '6:18', 'label', `${withSpec()}labels: { a: '{{ .grains.a.outputs.x }}' }`],
  ['unknown_grain', '6:20', '"b"', withSpec(`version: '{{ .grains.b.outputs.x }}'`)],
  ['unknown_kind', '3:14', 'mean "task"', grains('a: { kind: tsak }')],
  ['unsupported_kind', '3:14', '"helm"', grains('a: { kind: helm, spec: { chart: x } }')],
  ['missing_key', '3:3', '"kind"', grains('a:')],
  ['missing_key', '6:7', 'needs a "path"', withSpec('source: { branch: a }')],
  [
    'invalid_value',
    '7:11',
    'on-destroy[0].source" must be a map',
    withSpec('on-destroy:', '  - source: a.yaml'),
  ],
  ['invalid_value', '6:16', 'space after the colon', withSpec('inputs: [a:b]')],
  ['invalid_value', '6:16', 'NUL', withSpec('version: "a\\0"')],
  ['invalid_name', '3:3', '"/"', grains('a/b: { kind: task }')],
  ['invalid_name', '3:3', 'control', grains('"a\\nb": { kind: task }')],
  ['invalid_template', '6:17', 'not closed', withSpec(`version: '{{ envId'`)],
  ['invalid_template', '6:17', 'mean "downcase"', withSpec(`version: '{{ envId | downcas }}'`)],
  ['invalid_template', '6:17', 'turned off', withSpec(`version: '{% include "x" %}'`)],
  ['invalid_template', '6:20', '{% raw %}', withSpec(`version: '{{ ansible_host }}'`)],
  ['invalid_template', '6:20', 'mean "inputs"', withSpec(`version: '{{ .input.a }}'`)],
  ['invalid_template', '6:17', 'holds spaces', withSpec(`version: '{{ .inputs.AWS Region }}'`)],
  ['invalid_template', '6:20', '.grains.NAME', withSpec(`version: '{{ .grains[envId].outputs }}'`)],
  ['unquoted_template', '6:16', 'quotes', withSpec('version: {{ envId }}')],
  ['unquoted_template', '6:16', 'quotes', withSpec('version: {{ envId }}-{{ envId }}')],
  ['unquoted_template', '6:16', 'quotes', withSpec('version: {% if envId %}a{% endif %}')],
  ['path_escapes_repository', '6:17', 'leaves', withSpec('source: { path: a\\..\\..\\b }')],
  ['conflicting_refs', '6:37', '"tag"', withSpec('source: { path: a, branch: b, tag: c }')],
  ['invalid_source_url', '6:17', 'URL', withSpec('source: { path: file:///o/r.git//a }')],
  ['unsupported_feature', '6:7', '"binary"', withSpec('binary: a')],
  ['unsupported_feature', '6:7', '"backend"', withSpec('backend: { type: s3 }')],
  ['unsupported_feature', '6:7', '"auto-approve"', withSpec('auto-approve: false')],
  ['invalid_value', '3:20', 'ISO 8601', grains('a: { kind: task, timeout: 5m }')],
  ['unsupported_feature', '6:21', '!own', withSpec('version: !own a')],
  ['unsupported_feature', '7:17', '"target"', withInput('{ type: target }')],
  ['unknown_input_type', '7:17', 'mean "string"', withInput('{ type: strng }')],
  ['invalid_pattern', '7:20', 'regular expression', withInput('{ pattern: ( }')],
  ['invalid_default', '7:32', 'must be a list', withInput('{ type: list, default: a }')],
])('%s at %s says %s', (code, position, words, content) => {
  const { errors, blueprint } = read(content);
  expect(errors.map(summary)).toEqual([[code, position, expect.stringContaining(words)]]);
  expect(blueprint).toBeUndefined();
});

test.each([
  ['1:1', 'Markdown fence', `\`\`\`yaml\n${withSpec()}\`\`\`\n`],
  ['1:14', 'U+00A0', withSpec().replace('spec_version: ', 'spec_version:\u00a0')],
  ['3:1', 'U+00A0', withSpec().replaceAll(/^ +/gm, (indent) => '\u00a0'.repeat(indent.length))],
  ['7:10', 'U+202F', withSpec('inputs:', '  -\u202fa')],
])('pasted text is named at %s as %s', (position, words, content) => {
  expect(read(content).errors.map(summary)).toContainEqual([
    'pasted_text',
    position,
    expect.stringContaining(words),
  ]);
});

test.each([
  ['missing_spec_version', '1:1', 'version 2', 'grains: { a: { kind: task } }'],
  ['pasted_text', '7:8', 'U+00A0', `${withSpec()}description: |\n  Note:\u00a0a`],
  ['unknown_key', '6:1', 'mean "outputs"', `${withSpec()}ouputs: {}`],
  ['unknown_key', '6:7', 'mean "outputs"', withSpec('ouputs: [a]')],
  ['unknown_key', '6:41', 'mean "branch"', withSpec('on-destroy: [{ source: { path: a, brnch: b } }]')],
  ['ignored_key', '6:16', '"isolated"', withSpec('agent: { isolated: true }')],
  ['undeclared_input', '6:20', '"a"', withSpec(`version: '{{ .inputs.a | default: 1 }}'`)],
  ['default_not_allowed', '7:20', 'allowed', withInput('{ default: a, allowed-values: [b] }')],
  ['value_is_one_word', '6:26', '| raw', `${withSpec(`command-arguments: '{{ .inputs.a }}'`)}inputs: { a: }`],
])('the warning %s at %s says %s', (code, position, words, content) => {
  const { warnings, errors } = read(content);
  expect(warnings.map(summary)).toEqual([[code, position, expect.stringContaining(words)]]);
  expect(errors).toEqual([]);
});

test('all errors come at once, in file order, with paths and an outline', () => {
  const { errors, outline } = read(
    `${withSpec('version: {{ .inputs.x }}', 'source: { path: ../a }')}  b: { kind: helm, depends-on: c }\ndescription: Broken`,
  );
  expect(errors.map(({ code, path }) => [code, path])).toEqual([
    ['unquoted_template', undefined],
    ['undeclared_input', 'grains.a.spec.version'],
    ['path_escapes_repository', 'grains.a.spec.source.path'],
    ['unsupported_kind', 'grains.b.kind'],
    ['unknown_dependency', 'grains.b.depends-on'],
  ]);
  expect(outline).toMatchObject({
    description: 'Broken',
    grains: [{ name: 'a' }, { name: 'b', kind: 'helm' }],
  });
});
