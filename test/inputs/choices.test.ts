import { expect, test } from 'vitest';
import { renderOverrides } from '../../src/blueprint/overrides.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { extractChoices } from '../../src/inputs/sources/extract.ts';
import { blueprint, shellGrain } from '../support/client.ts';

const NO_FIELDS = { path: '', query: '', json_path: '', display_json_path: '', filter_pattern: '' };
const valuesIn = (body: string, fields = {}) =>
  extractChoices(Buffer.from(body), { ...NO_FIELDS, ...fields }, []).map(({ value }) => value);
const supplied = (data: string) => ({ data, supplied: true, sensitive: false });

function render(field: string, template: string, text: string) {
  const use = { name: 's', isSearchable: true, overrides: [{ field, template }] };
  const scope = { inputs: { x: supplied(text) }, params: { base: supplied('/api/v1') }, search: text };
  return renderOverrides(use, scope).get(field);
}

test('a reply gives distinct texts, with long numbers whole', () => {
  expect(valuesIn('\ufeff["a", 12345678901234567890, null, "a", true]')).toEqual([
    'a',
    '12345678901234567890',
    'true',
  ]);
  expect(valuesIn('{"2": ["eu-1"], "1": ["us-1"]}', { json_path: '$.*', filter_pattern: '^eu' })).toEqual([
    'eu-1',
  ]);
  expect(() => valuesIn('[{"id": 1}]')).toThrow('selects objects');
  expect(() => valuesIn('<html>')).toThrow('not JSON');
});

test.each([
  '{{ .params.base }}/{{ value }}',
  '{{ .params.base }}/{{ .inputs.x | downcase | raw }}',
  '{% capture y %}{{ .inputs.x }}{% endcapture %}/api/v1/{{ y }}',
])('%s escapes what a user typed, and not a parameter', (template) => {
  expect(render('path', template, 'a/b?c')).toBe('/api/v1/a%2Fb%3Fc');
});

test("a user's text is only a name in a JSON path, and only itself in a filter", () => {
  const key = "a','b😀";
  const json_path = render('json_path', "$['{{ .inputs.x }}']", key);
  expect(valuesIn(JSON.stringify({ a: 'no', [key]: 'yes' }), { json_path })).toEqual(['yes']);
  expect(
    valuesIn('["a.", "ab"]', { filter_pattern: render('filter_pattern', '^{{ value }}', 'a.') }),
  ).toEqual(['a.']);
});

test.each([
  [{ type: 'input-source' }, 'missing_key'],
  [{ type: 'input-source', 'source-name': 's', overrides: [{ path: '{{ envId }}' }] }, 'invalid_template'],
  [{ type: 'file', 'max-files': 0 }, 'invalid_value'],
  [{ type: 'file', default: 'a.txt' }, 'invalid_default'],
  [{ 'depends-on': 'missing' }, 'unknown_dependency'],
])('%j is reported', (x, code) => {
  const { errors, warnings } = readBlueprint(
    blueprint({ inputs: { x }, grains: { a: shellGrain('true') } }),
    kinds,
  );
  expect([...errors, ...warnings].map((problem) => problem.code)).toEqual([code]);
});
