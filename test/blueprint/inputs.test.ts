import { expect, test } from 'vitest';
import { renderDefinitions, resolveInputs } from '../../src/blueprint/inputs.ts';
import { ExactNumber } from '../../src/json.ts';
import { problemsOf, readValid, withSpec } from './fixtures.ts';

const define = (inputs) => readValid(`${withSpec()}inputs: ${inputs}`).inputs;
const resolve = (definition, x) =>
  resolveInputs(define(`{ x: ${definition} }`), x === undefined ? {} : { x }).x;

test.each([
  ['{}', '{"a": 1}', '{"a": 1}', true],
  ['{}', 5, '5', true],
  ['{}', '', '', true],
  ['{ default: a }', '', 'a', false],
  ['{ default: a }', null, 'a', false],
  ['{ default: "" }', undefined, '', false],
  ['{ default: "{{ jinja }}" }', '{{ jinja }}', '{{ jinja }}', false],
  ['{ default: !vault abc }', '{"__ansible_vault": "abc"}', { __ansible_vault: 'abc' }, false],
  [
    '{ type: list }',
    '[1, "a", 12345678901234567890]',
    [1, 'a', new ExactNumber('12345678901234567890')],
    true,
  ],
  ['{ type: list, default: [a] }', '[ "a" ]', ['a'], false],
  ['{ type: dict, default: { a: 1, b: 2 } }', '{"b": 2, "a": 1}', { a: 1, b: 2 }, true],
  ['{ type: dictionary, default: { a: 1, b: 2 } }', '{"a": 1, "b": 2}', { a: 1, b: 2 }, false],
  ['{ type: boolean }', 'False', false, true],
  ['{ type: boolean, default: yes }', '', true, false],
  ['{ type: boolean, allowed-values: [True] }', true, true, true],
  ['{ type: number, min: 1, max: 3 }', '3', 3, true],
  ['{ pattern: "/^[a-z]+$/i" }', 'Web', 'Web', true],
  ['{ pattern: /var/log/ }', '/var/log/a', '/var/log/a', true],
  ['{ type: dict }', { a: [] }, { a: [] }, true],
  ['{ type: number }', ' 3 ', 3, true],
  ['{ type: number }', '1.10', '1.10', true],
  ['{ type: number, default: 0 }', '', 0, false],
  ['{ type: number, allowed-values: [1.0] }', 1, 1, true],
  ['{ type: agent }', undefined, 'default', false],
  ['{ style: multi-select, allowed-values: [a, b] }', ['b', 'a'], '["b","a"]', true],
  [String.raw`{ pattern: '^[\w-\.]+$' }`, 'a.b', 'a.b', true],
])('%s given %j is %j', (definition, given, data, supplied) => {
  expect(resolve(definition, given)).toEqual({ data, supplied, sensitive: false });
});

test.each([
  ['{ type: list }', '{}', 'must be a list'],
  ['{ type: dict }', 'a', 'must be a dict'],
  ['{ type: number }', '0x10', 'must be a number'],
  ['{ type: agent }', ['a'], 'must be text'],
  ['{ allowed-values: [a, b] }', 'c', 'one of "a", "b"'],
  ['{ style: multi-select, allowed-values: [a] }', '["a", "c"]', 'one of "a"'],
  ['{ pattern: ^a$ }', 'b', 'must match'],
  ['{ pattern: ^(a+)+$ }', `${'a'.repeat(60)}!`, 'in time'],
  ['{}', 'a\0', 'NUL'],
  ['{ type: list }', `${'['.repeat(100)}${']'.repeat(100)}`, 'nested'],
])('%s refuses %j', (definition, given, words) => {
  expect(problemsOf(() => resolve(definition, given))).toMatchObject([
    { code: 'invalid_input', path: 'inputs.x', message: expect.stringContaining(words) },
  ]);
});

test('every problem comes at once, and none quotes a sensitive value', () => {
  const definitions = define(
    '{ region: , constructor: , key: { sensitive: true, allowed-values: [hunter22] } }',
  );
  const problems = problemsOf(() => resolveInputs(definitions, { regoin: 'a', key: 'hunter23' }));
  expect(problems).toMatchObject([
    { code: 'unknown_input', hint: 'Did you mean "region"?' },
    { code: 'missing_input', path: 'inputs.region' },
    { code: 'missing_input', path: 'inputs.constructor' },
    { code: 'invalid_input', path: 'inputs.key' },
  ]);
  expect(JSON.stringify(problems)).not.toContain('hunter');
});

test("the caller's choices take the place of allowed values", () => {
  const definitions = define('{ x: { type: parameter, parameter-name: p, allowed-values: [a] } }');
  expect(resolveInputs(definitions, { x: 'b' }, { choices: () => ['b'] }).x.data).toBe('b');
  expect(problemsOf(() => resolveInputs(definitions, { x: 'a' }, { choices: () => ['b'] }))).toHaveLength(1);
});

test.each([
  ['{ type: boolean }', 'maybe', 'must be true or false'],
  ['{ type: number, min: 1 }', 0.5, 'must be at least 1'],
  ['{ type: number, max: 123456789012345678 }', '123456789012345679', 'must be at most 123456789012345678'],
  ['{ pattern: "/^[a-z]+$/" }', 'Web', 'must match'],
])('%s refuses %j', (definition, given, fault) => {
  expect(problemsOf(() => resolve(definition, given))[0].message).toContain(fault);
});

test("an input's templates read the other inputs, whose values stay text in a pattern", () => {
  const written = define(
    `{ a: {}, b: { type: parameter, parameter-name: '{{ .inputs.a }}-list', pattern: '^{{ .inputs.a }}-' } }`,
  );
  expect(renderDefinitions(written, { a: 'eu.1' })[1]).toMatchObject({
    parameterName: 'eu.1-list',
    pattern: String.raw`^eu\.1-`,
  });
});
