import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { parseJson } from '../../src/json-text.ts';
import { ExactNumber } from '../../src/json.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { scopeOf, supplied } from '../support/grain.ts';

const read = (spec: object, more: object = {}, kind = 'terraform') =>
  readBlueprint(
    blueprint({ grains: { it: { kind, spec: { source: { path: 'a' }, ...spec } } }, ...more }),
    kinds,
  );

test('what Torque accepts is accepted', () => {
  const {
    blueprint: found,
    errors,
    warnings,
    mentions,
  } = read(
    {
      source: { store: 'modules', branch: '{{ .inputs.a }}', tag: '{{ .inputs.b }}' },
      'auto-retry': false,
      'built-in': false,
      tags: { 'auto-tag': false },
      'opentofuvars-files': [{ source: { path: 'a.tfvars' } }],
      'provider-overrides': [{ name: 'aws', source: 'hashicorp/aws' }],
    },
    { labels: ['AWS', { team: 'ops' }], inputs: { a: {}, b: {} } },
    'opentofu',
  );
  expect([errors, warnings, mentions.map(({ name }) => name)]).toEqual([[], [], ['modules']]);
  expect(found).toMatchObject({
    labels: [
      { key: 'AWS', value: '' },
      { key: 'team', value: 'ops' },
    ],
    grains: [{ spec: { source: { path: '.' }, 'tfvars-files': [{ source: { path: 'a.tfvars' } }] } }],
  });
});

test.each([
  ['binary', { binary: 'https://example.com/terraform.zip' }, {}],
  ['permissions', { agent: { kubernetes: { permissions: { 'secret-name': 'other' } } } }, {}],
  ['blocked', {}, { metadata: { 'blueprint-labels': [{ key: 'blocked' }] } }],
])('%s, which would change what is deployed, is refused', (word, spec, more) => {
  expect(read(spec, more).errors).toMatchObject([{ message: expect.stringContaining(`"${word}"`) }]);
});

test('the first error names the cause', () => {
  const first = (content: string | Buffer) => readBlueprint(content, kinds).errors[0];
  const grains = { a: shellGrain({ name: 'n', command: 'true' }) };
  const text = blueprint({ grains });
  expect(first(`\`\`\`yaml\n${text}\`\`\`\n`).code).toBe('pasted_text');
  expect(first(text.replace('    kind', '\u00a0\u00a0\u00a0\u00a0kind')).code).toBe('pasted_text');
  expect(first(Buffer.from(text, 'utf16le')).message).toContain('byte order mark');
  expect(first(Buffer.from(`${text}description: Caf\u00e9`, 'latin1')).code).toBe('invalid_encoding');
  const outputs = { x: { value: '{{ .grains.a.deploy.commands.n.outputs.X }}' } };
  expect(first(blueprint({ grains, outputs })).hint).toContain('.grains.a.activities.deploy');
});

test.each([
  ['{{ 7 | divided_by: 2 }}', '3', '3.5'],
  [
    '{{ 7 | divided_by: 2.0 }} {{ "7" | divided_by: 2 }} {{ 7 | times: 1.0 | divided_by: 2 }}',
    '3.5 3.5 3.5',
    '3.5 3.5 3.5',
  ],
  ['{{ 1.1 | times: 3 }}', '3.3', '3.3000000000000003'],
  [
    '{{ .inputs.id | plus: 1 }} {{ .inputs.id == 123456789012345679 }}',
    '123456789012345679 false',
    '123456789012345680 true',
  ],
  [String.raw`{{ "corp" | append: "\admin" }}`, String.raw`corp\admin`, 'corpadmin'],
  [`{{ 'a "b"' | json_escape }}`, String.raw`a \"b\"`, String.raw`a \"b\"`],
])('%s gives %s, and %s in what an earlier release deployed', (template, now, before) => {
  const scope = scopeOf({ inputs: supplied({ id: new ExactNumber('123456789012345678') }) });
  const earlier = { ...scope, attributes: { ...scope.attributes, followsDotLiquid: undefined } };
  expect([scope, earlier].map((each) => createRenderer(each).text(template))).toEqual([now, before]);
});

test('a backslash may end a text', () => {
  expect(createRenderer(scopeOf({})).text(String.raw`\{{ "a" | append: "\" | append: 'b' }}`)).toBe(
    String.raw`\a\b`,
  );
});

test.each([
  ['{{ .inputs.ids[0] | times: -1 | abs | round | floor | at_least: 1 }}', '123456789012345679'],
  [
    '{{ .inputs.ids | sort | uniq }} {{ .inputs.ids | sum }}',
    '[123456789012345678,123456789012345679] 370370367037037035',
  ],
  ['{{ .inputs.mixed | sort }}', '["a","b",123456789012345678]'],
  ['{{ .inputs.ratios contains 2 }} {{ .inputs.ids contains 123456789012345677 }}', 'true false'],
])('%s keeps every digit', (template, expected) => {
  const inputs = parseJson(
    '{"ids": [123456789012345679, 123456789012345678, 123456789012345678], "ratios": [2.0], "mixed": ["b", 123456789012345678, "a"]}',
  );
  expect(createRenderer(scopeOf({ inputs: supplied(inputs) })).text(template)).toBe(expected);
});
