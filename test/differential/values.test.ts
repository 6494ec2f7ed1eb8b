import { delimiter } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson, parseStored, stringifyJson, stringifyStored } from '../../src/json-text.ts';
import { blueprint, ansibleGrain, exporting, nestedGrain, playbook, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { ansiblesInPass } from '../support/tools.ts';

const text = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom('{{ x }}', '${x}', 'true', '10', '1.10', ' a\n', '\\', '"1": 2.0', '\u2028\u0085'),
);
const key = fc.oneof(fc.nat(30).map(String), fc.stringMatching(/^[a-z][a-z. -]{0,5}$/));
const integer = fc.oneof(fc.integer(), fc.bigInt(-(10n ** 30n), 10n ** 30n)).map(String);

/** Compact JSON text, made without the code under test. */
const jsonText = fc.letrec<Record<string, string>>((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, tie('scalar'), tie('list'), tie('map')),
  scalar: fc.oneof(
    text.map((each) => JSON.stringify(each)),
    integer,
    fc.nat(999).map((whole) => `${whole}.0`),
    fc.constantFrom('0.25', 'true', 'null'),
  ),
  list: fc.array(tie('value'), { maxLength: 4 }).map((items) => `[${items.join(',')}]`),
  map: fc
    .uniqueArray(fc.tuple(key, tie('value')), { selector: ([name]) => name, maxLength: 4 })
    .map((entries) => `{${entries.map(([name, value]) => `"${name}":${value}`).join(',')}}`),
})).value;

test('any JSON is written as it was read, also from storage', () => {
  const property = fc.property(jsonText, (json) => {
    expect(stringifyJson(parseStored(stringifyStored(parseJson(json))))).toBe(json);
  });
  fc.assert(property, { seed: 13, numRuns: 1000 });
});

const SAMPLE = `[${fc.sample(jsonText, { seed: 13, numRuns: 60 }).join(',')}]`;

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  const start = () =>
    startTestServer({
      env: {
        ...process.env,
        PATH: [bin, process.env.PATH].join(delimiter),
      },
    });

  test('random values arrive as they were sent, along every path', async () => {
    const server = await start();
    const inputs = { x: { type: 'list' } };
    const x = '{{ .inputs.x }}';
    const grains = {
      nested: nestedGrain('blueprints/inner.yaml', { x }),
      ansible: ansibleGrain(
        'echo.yml',
        {
          inputs: { x: '{{ .grains.nested.outputs.x }}' },
          'inventory-file': { all: { hosts: { localhost: { y: x } } } },
        },
        'nested',
      ),
      // An integer key has the files written as YAML.
      yaml: ansibleGrain('echo.yml', { inputs: { x, y: x, z: new Map([[1, 'one']]) } }),
      shell: shellGrain(
        { name: 'it', command: 'export X=$(cat "$GRAINYARD_INPUTS_FILE")', outputs: ['X'] },
        { inputs: { x } },
      ),
    };
    const paths = [
      'ansible.outputs.x',
      'ansible.outputs.y',
      'yaml.outputs.x',
      'nested.outputs.x',
      'shell.outputs.X',
    ];
    const space = await server.createSpace({
      'echo.yml': playbook(exporting({ x: '{{ x }}', y: '{{ y }}' })),
      'blueprints/inner.yaml': blueprint({
        inputs,
        grains: { it: shellGrain('true') },
        outputs: { x: { value: x } },
      }),
      'blueprints/all.yaml': blueprint({
        inputs: { ...inputs, asText: { type: 'list' } },
        grains,
        outputs: {
          ...Object.fromEntries(paths.map((path) => [path, { value: `{{ .grains.${path} }}` }])),
          asText: { value: '{{ .inputs.asText }}' },
          filtered: { value: '{{ .inputs.x | json }}' },
        },
      }),
    });
    const body = `{"blueprint_name": "all", "inputs": {"x": ${SAMPLE}, "asText": ${JSON.stringify(SAMPLE)}}}`;
    const environment = server.environmentAt(
      space.path,
      (await server.call('POST', `${space.path}/environments`, body)).id,
    );
    expect((await environment.settled()).state.errors).toEqual([]);
    const outputs = parseJson((await server.request('GET', `${environment.path}/outputs`)).text);
    for (const name of [...paths.slice(0, -1), 'asText'])
      expect(stringifyJson(outputs[name]), name).toBe(SAMPLE);
    expect([outputs.filtered, outputs['shell.outputs.X']]).toEqual([SAMPLE, `{"x":${SAMPLE}}`]);
  });

  test("a blueprint's integer keys, key order, long numbers, booleans and !unsafe text reach Ansible", async () => {
    const server = await start();
    const seen = {
      office: '{{ vlans[10] }}',
      order: '{{ rules | list }}',
      types:
        '{{ [id, ratio, wipe, keep] | map("type_debug") | map("regex_replace", "^Ansible.*|.*Str$", "str") | list }}',
      id: '{{ id | string }}x',
      names: '{{ names }} {{ fallback }}',
    };
    const space = await server.createSpace({
      'first.yml': playbook(
        { set_stats: { data: { vlans: '{{ vlans }}', office: 'outranked' } } },
        exporting(seen),
      ),
      'second.yml': playbook(exporting({ office: '{{ vlans[10] }}' })),
      'blueprints/it.yaml': `spec_version: 2
inputs:
  wipe: { type: boolean, default: false }
  keep: { default: false }
  fallback: { default: !unsafe '{{ .Id }}' }
grains:
  first:
    kind: ansible
    spec:
      source: { path: first.yml }
      inventory-file: { all: { hosts: { localhost: { vlans: { 10: office } }, 7: {} } } }
      inputs:
        - rules: { deny: a, 20: b, '10': c }
        - id: 123456789012345678
        - ratio: 2.0
        - wipe: '{{ .inputs.wipe }}'
        - keep: '{{ .inputs.keep }}'
        - names: !unsafe '{{ .Names }}'
        - fallback: '{{ .inputs.fallback }}'
  second:
    kind: ansible
    depends-on: first
    spec: { source: { path: second.yml }, inputs: { vlans: '{{ .grains.first.outputs.vlans }}' } }
outputs:
  first: { value: '{{ .grains.first.outputs }}' }
  second: { value: '{{ .grains.second.outputs.office }}' }
`,
    });
    const environment = await space.launch('it');
    expect((await environment.settled()).state.errors).toEqual([]);
    expect(await environment.outputs()).toEqual({
      first: {
        ...{
          vlans: { 10: 'office' },
          office: 'office',
          order: ['deny', 20, '10'],
          id: '123456789012345678x',
        },
        ...{ types: ['int', 'float', 'bool', 'str'], names: '{{ .Names }} {{ .Id }}' },
      },
      second: 'office',
    });
  });
});
