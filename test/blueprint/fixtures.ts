import { expect } from 'vitest';
import { z } from 'zod';
import {
  entriesSchema,
  jsonSchema,
  sourceSchema,
  textSchema,
  unsupported,
} from '../../src/blueprint/fields.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { Refusal } from '../../src/problem.ts';

const step = z.strictObject({
  source: sourceSchema.optional(),
  inputs: entriesSchema,
  'env-vars': entriesSchema,
  'inventory-file': jsonSchema.optional(),
  'command-arguments': textSchema.optional(),
  version: textSchema.optional(),
  binary: unsupported('"binary"'),
});

const schema = step.extend({ 'on-destroy': z.union([step, z.array(step)]).optional() });

export const kinds = new Map([
  ['task', { schema, yaml11Keys: ['inventory-file', 'inputs'], laterPaths: [['on-destroy']] }],
]);

export function read(content) {
  return readBlueprint(content, kinds);
}

export function readValid(content) {
  const { blueprint, errors } = read(content);
  expect(errors).toEqual([]);
  return blueprint;
}

/** A blueprint of one grain, `a`, whose spec starts on line 6. */
export function withSpec(...lines) {
  return `spec_version: 2\ngrains:\n  a:\n    kind: task\n    spec:\n${lines.map((line) => `      ${line}\n`).join('')}`;
}

export function problemsOf(action) {
  try {
    action();
  } catch (error) {
    if (error instanceof Refusal) return error.problems;
    throw error;
  }
  throw new Error('It was not refused.');
}
