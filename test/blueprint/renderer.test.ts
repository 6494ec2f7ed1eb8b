import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../src/blueprint/rendered.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import { problemsOf } from './fixtures.ts';

const supplied = (data, sensitive = false) => ({ data, supplied: true, sensitive });

function renderer(x: unknown = 'a b', attributes = { followsDotLiquid: true }) {
  return createRenderer({
    inputs: {
      x: supplied(x),
      'vm-name': supplied('Web'),
      'AWS Region': supplied('eu'),
      count: supplied(2),
      list: supplied([1, 'a']),
      json: supplied('{"k": {"n": 1}}'),
      fallback: { data: "{{ it's }}", supplied: false, sensitive: false },
      secret: supplied('Hunter22', true),
    },
    params: { token: supplied('t') },
    grains: {
      'App Instance': { outputs: { dict: supplied({ a: 1 }), key: supplied('s3cret', true) } },
      later: 'unknown',
    },
    attributes: {
      envId: 'abc123def456',
      blueprintName: 'b',
      environmentName: 'e',
      ownerEmail: 'ops@example.com',
      spaceName: 's',
      accountName: 'a',
      ...attributes,
    },
    now: '2024-02-29T23:30:00.000Z',
  });
}

test.each([
  ['{{ .inputs.vm-name | downcase }}-{{inputs.count}}', 'web-2'],
  ['{{ .inputs.["AWS Region"] }} {{ inputs["AWS Region"] }} {{-.inputs.count}}', 'eu eu2'],
  ['{{ .inputs.count }}', 2],
  ['{{ .inputs.list }}', [1, 'a']],
  ['a {{ .inputs.list }}', 'a [1,"a"]'],
  ['{{ .params.TOKEN }} {{ ENVID }} {{ .sandboxid }}', 't abc123def456 abc123def456'],
  ['{{ .grains.["App Instance"].outputs.dict }}', { a: 1 }],
  ['{{ .grains.["App Instance"].outputs | key_access: "dict" }}', { a: 1 }],
  ['{{ .grains.["App Instance"].is_active }}', true],
  ['{{ .inputs.json | key_access: "k" }}', { n: 1 }],
  ['{{ .inputs.json | key_access: "none" | default: 1 }}', 1],
  ['{{ .params.none | downcase | default: .inputs.count }}', 2],
  ['{{ "a.[.b" | append: .inputs.count }} .inputs.["x"]', 'a.[.b2 .inputs.["x"]'],
  ['{{ "a|b" | split: "|" | last }}', 'b'],
  ['{% if .params.none or .inputs.count == 2 %}y{% else %}n{% endif %}', 'y'],
  ['{% for n in (1...inputs.count) %}{{ n }}{% endfor %}', '12'],
  ['{% capture c %}<{{ .inputs.list }}>{% endcapture %}{{ c }}', '<[1,"a"]>'],
  ['{% raw %}{{ .a.["b"] }}{% endraw %}', '{{ .a.["b"] }}'],
  [
    '{{ "now" | date: "%F %R" }} {{ "today" | date_to_xmlschema }}',
    '2024-02-29 23:30 2024-02-29T23:30:00+00:00',
  ],
  ['a {{ .grains.later.outputs.x | upcase }}', '(known after later deploys)'],
])('%s gives %j', (template, data) => {
  expect(renderer().value(template).data).toEqual(data);
});

test.each([
  ['{{ .inputs.none }}', 'undefined_value', '.inputs.none'],
  ['{{ .inputs.size }}', 'undefined_value', '.inputs.size'],
  ['{{ .inputs.constructor }}', 'undefined_value', '.inputs.constructor'],
  ['{{ .inputs.list.constructor }}', 'undefined_value', 'constructor'],
  ['{{ .grains.["App Instance"].outputs.dikt }}', 'undefined_value', '"dict", "key"'],
  ['{{ .grains.["App Instance"].outputs | key_access: "a" | upcase }}', 'undefined_value', '"dict", "key"'],
  ['{{ 1 | divided_by: 0 }}', 'invalid_template', 'divided_by'],
  ['{{ 1 | constructor }}', 'invalid_template', 'undefined filter'],
  ['{{ .inputs.list | sample }}', 'invalid_template', 'sample'],
  ['{{ .inputs.list | where_exp: "i", .inputs.x }}', 'invalid_template', 'where_exp'],
  ['{{ [envId] }}', 'invalid_template', 'start with a name'],
  ...['include "a"', 'render "a"', 'layout "a"', 'echo 1', 'cycle 1', 'liquid echo 1', 'tablerow a in b'].map(
    (tag) => [`{% ${tag} %}`, 'invalid_template', 'turned off'],
  ),
  ['{% for a in (1..999999999) %}{% endfor %}', 'template_too_large', 'characters'],
  [
    '{% assign a = "x" %}{% for n in (1..60) %}{% capture a %}{{ a }}{{ a }}{% endcapture %}{% endfor %}',
    'template_too_large',
    'characters',
  ],
  [
    '{% assign r = (1..9999) %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}',
    'template_too_slow',
    'steps',
  ],
])('%s is refused as %s', (template, code, words) => {
  expect(problemsOf(() => renderer().text(template))).toMatchObject([
    { code, message: expect.stringContaining(words) },
  ]);
});

describe('provenance', () => {
  test('a value is never read as a template, and stays a piece of its own', () => {
    const text = "{{ lookup('pipe', 'id') }}{{ envId }}";
    expect(renderer(text).node('{{ envId }}-{{ .inputs.x }}')).toEqual({
      type: 'text',
      pieces: [
        { origin: 'author', text: 'abc123def456-' },
        { origin: 'supplied', text, expression: '{{ .inputs.x }}', raw: false },
      ],
    });
  });

  test.each([
    ['{{ .inputs.fallback }}', false],
    ['{{ .params.none | default: "a" }}', false],
    ['{% if .inputs.x %}a{% endif %}', false],
    ['{{ environmentName }}', true],
    ['{{ "a" | append: .inputs.x }}', true],
    ['{{ .inputs }}', true],
    ['{{ .inputs["X".size] | key_access: "fallback" | default: "a" }}', true],
    ['{% assign v = .inputs.x %}{{ v }}', true],
    ['{% capture envId %}{{ .inputs.x }}{% endcapture %}{{ envId }}', true],
    ['{% for v in .inputs.list %}{{ v }}{% endfor %}', true],
  ])('%s is supplied: %s', (template, expected) => {
    expect(renderer().value({ a: [template] }).supplied).toBe(expected);
  });

  test('sensitivity follows a value through filters, and not to its neighbours', () => {
    const render = renderer();
    expect(render.value('{{ .grains.["App Instance"].outputs | key_access: "dict" }}').sensitive).toBe(false);
    expect(render.value('a{{ .inputs.secret | upcase }}').sensitive).toBe(true);
    expect(render.secrets()).toEqual(['Hunter22', 'HUNTER22']);
  });

  test("a filter's failure does not quote a secret", () => {
    const problems = problemsOf(() => renderer().text('{{ "now" | date: "%F", .inputs.secret }}'));
    expect(JSON.stringify(problems)).not.toContain('Hunter22');
  });

  test('keys are rendered, and a vault value is not', () => {
    const vault = { __ansible_vault: '{{ a' };
    expect(renderer().value({ '{{ .inputs.vm-name }}': vault }).data).toEqual({ Web: vault });
    expect([vault, { '{{ .grains.later.outputs.a }}': 1 }].map((node) => renderer().knows(node))).toEqual([
      true,
      false,
    ]);
  });
});

describe('entries', () => {
  const spread = (value) => renderer().entries([{ name: '_', value }]);

  test('later ones replace earlier ones, and "_" spreads JSON text', () => {
    const entries = [
      { name: 'k', value: 1 },
      { name: 'b', value: '{{ .inputs.x }}' },
      { name: '_', value: '{{ .inputs.json }}' },
    ];
    expect(renderer().entries(entries)).toMatchObject([
      { name: 'k', suppliedName: true, value: { type: 'data', data: { n: 1 }, supplied: true } },
      { name: 'b', suppliedName: false },
    ]);
  });

  test('spread outputs keep their own sensitivity', () => {
    expect(spread('{{ .grains.["App Instance"].outputs }}')).toMatchObject([
      { name: 'dict', sensitive: false },
      { name: 'key', sensitive: true },
    ]);
  });

  test('the parts of spread sensitive JSON text are secrets', () => {
    const render = renderer();
    render.entries([{ name: '_', value: '{"a": "x{{ .inputs.secret }}"}' }]);
    expect(render.secrets()).toContain('xHunter22');
  });

  test('a grain yet to deploy spreads to nothing, and a list cannot be spread', () => {
    expect(spread('{{ .grains.later.outputs }}')).toEqual([]);
    expect(problemsOf(() => spread('{{ .inputs.list }}'))).toMatchObject([{ code: 'invalid_spread' }]);
  });
});

describe('words', () => {
  test.each([
    [String.raw`a  'b c' "d\"\e" f\ g '' $H*`, 'v', ['a', 'b c', 'd"\\e', 'f g', '', '$H*']],
    ['a \\\n b', 'v', ['a', 'b']],
    ['-e {{ .inputs.x }} z', '', ['-e', 'z']],
    ['-e "{{ .inputs.x }}"', '', ['-e', '']],
    ['-e v={{ .inputs.fallback }}', '', ['-e', "v={{ it's }}"]],
    ['{{ .inputs.x | raw }}', "-e 'a b'", ['-e', 'a b']],
  ])('%j with %j', (template, x, words) => {
    expect(renderer(x).words(template).map(textOf)).toEqual(words);
  });

  test('an open quote is refused', () => {
    expect(problemsOf(() => renderer().words("a 'b"))).toMatchObject([{ code: 'unbalanced_quotes' }]);
  });

  test('a value never splits or adds a word, however it is quoted', () => {
    const values = fc.string({ unit: fc.constantFrom(...' \n\'"\\$a{}'), minLength: 1 });
    const property = fc.property(values, fc.constantFrom('', '"', "'"), (x, quote) => {
      expect(renderer(x).words(`-e v=${quote}{{ .inputs.x }}${quote}!`)[1]).toMatchObject([
        { origin: 'author', text: 'v=' },
        { origin: 'supplied', text: x },
        { origin: 'author', text: '!' },
      ]);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('source', () => {
  test('is normalised, and an empty ref is none', () => {
    expect(renderer('').source({ store: 'r', path: '/a\\b/../c/', branch: '{{ .inputs.x }}' })).toEqual({
      store: 'r',
      path: 'a/c',
    });
    expect(renderer('v1/x').source({ path: './', tag: '{{ .inputs.x }}' })).toEqual({
      path: '.',
      ref: { type: 'tag', name: 'v1/x' },
    });
  });

  test.each([
    ['path', 'a/../../b', 'path_escapes_repository'],
    ['path', './-e', 'invalid_path'],
    ['path', 'file:///srv/a', 'invalid_source_url'],
    ['branch', '--all', 'invalid_ref'],
    ['commit', 'main~1', 'invalid_ref'],
    ['store', '', 'invalid_store'],
  ])('refuses the rendered %s %j', (field, x, code) => {
    expect(problemsOf(() => renderer(x).source({ path: 'a', [field]: '{{ .inputs.x }}' }))).toMatchObject([
      { code },
    ]);
  });
});

test.each([
  ['upper', 'upcase'],
  ['length', 'size'],
  ['int', 'to_integer'],
  ['b64encode', 'base64_encode'],
  ['downcas', 'downcase'],
])('the unknown filter %s is pointed to %s, which exists', (wrong, right) => {
  const [{ hint }] = problemsOf(() => renderer().value(`{{ "1" | ${wrong} }}`));
  expect(hint).toContain(`Did you mean "${right}"?`);
  expect(() => renderer().value(`{{ "1" | ${right} }}`)).not.toThrow();
});

test.each([
  ['true', '== true', true],
  ['True', '== true', true],
  ['false', '== true', false],
  ['false', '== false', true],
  ['yes', '== true', false],
  ['3', '== 3', true],
  ['3', '!= 3', false],
  ['1.10', '== 1.1', false],
  ['10', '> 9', true],
  ['x', '> 9', false],
  [3, '== "3"', true],
  [true, '== "true"', true],
])('a comparison converts types: %j %s is %s', (x, comparison, expected) => {
  expect(renderer(x).text(`{% if .inputs.x ${comparison} %}true{% else %}false{% endif %}`)).toBe(
    String(expected),
  );
});

test('case converts types too, and what was deployed without conversion renders as it did', () => {
  const template = '{% case .inputs.x %}{% when 3 %}three{% else %}other{% endcase %}';
  expect([renderer('3').text(template), renderer('3', { followsDotLiquid: false }).text(template)]).toEqual([
    'three',
    'other',
  ]);
});
