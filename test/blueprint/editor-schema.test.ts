import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { createEditorSchema } from '../../src/blueprint/editor-schema.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { blueprintsIn, corpus } from './corpus.ts';

const root = fileURLToPath(new URL('../..', import.meta.url));
const shipped = JSON.parse(readFileSync(join(root, 'schema/blueprint.schema.json'), 'utf8')) as object;
const validate = new Ajv({ strictTypes: false }).compile(shipped);

function faultsOf(text: string): string[] {
  return validate(parse(text, { merge: true }))
    ? []
    : (validate.errors ?? []).map((error) => error.instancePath);
}

test('schema/blueprint.schema.json is current: run `npm run schema`', () => {
  expect(shipped).toEqual(createEditorSchema(kinds));
});

test.each(blueprintsIn(join(root, 'examples/blueprints')))('it accepts the example %s', (_, text) => {
  expect(faultsOf(text)).toEqual([]);
});

test('it accepts empty sections and older spellings', () => {
  const spec = '{ host: { compute-service: a }, env_vars: [], inputs:, files:, activities: { destroy: } }';
  expect(faultsOf(`inputs: { a: }\noutputs:\ngrains: { g: { kind: shell, spec: ${spec} } }`)).toEqual([]);
});

test.each([
  ['{ kind: terrafrom, spec: { source: { path: a } } }', '/kind'],
  ['{ kind: terraform, spec: {} }', '/spec'],
  ['{ kind: ansible, spec: { source: { path: a }, ouputs: [a] } }', '/spec'],
  ['{ kind: ansible, spec: { source: { path: a }, inputs: a } }', '/spec/inputs'],
  ['{ kind: ansible, spec: { source: { path: a }, on-destroy: [{ sorce: a }] } }', '/spec/on-destroy/0'],
  ['{ kind: shell, spec: { activities: { deploy: { commands: a } } } }', '/spec/activities/deploy/commands'],
])('it rejects %s', (grain, path) => {
  expect(faultsOf(`grains: { g: ${grain} }`)).toContain(`/grains/g${path}`);
});

test('it agrees with the reader on real blueprints', ({ skip }) => {
  skip(!existsSync(corpus), `needs the blueprints in ${corpus}, or in BLUEPRINT_CORPUS`);
  for (const [name, text] of blueprintsIn(corpus)) {
    const { errors, warnings } = readBlueprint(text, kinds);
    const isClean = errors.length === 0 && warnings.every(({ code }) => code !== 'unknown_key');
    expect(faultsOf(text).length === 0, name).toBe(isClean);
  }
});
