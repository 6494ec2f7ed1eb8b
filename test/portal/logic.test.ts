import { execa } from 'execa';
import { expect, test } from 'vitest';
import { layOut } from '../../src/portal/environment/graph/lay-out.ts';
import { createLines } from '../../src/portal/environment/log/lines.ts';
import { paint } from '../../src/portal/environment/log/paint.ts';
import { groupByTarget } from '../../src/portal/environment/operations/changes-by-target.tsx';
import { placeRuns } from '../../src/portal/environment/runs/place-runs.ts';
import { buildUpdate, editDraft, newDraft } from '../../src/portal/environment/update/request.ts';
import { findWebAddress } from '../../src/portal/environment/values.tsx';
import { findLosses, requestInputs, withKeptValues } from '../../src/portal/inputs/edits.ts';
import { writeCurl } from '../../src/portal/launch/curl.ts';
import { inPeoplesWords } from '../../src/portal/ui/hints.ts';
import { describeSpan, listDurations } from '../../src/portal/ui/time.tsx';

test('a shell hands curl exactly what was typed, with the secrets from variables that must be set', async () => {
  const text = `it's "$(echo x)" \`echo y\` \\ !! %s \t\r\n ü\n\n`;
  const secret = (name: string, has_default_value: boolean) => ({ name, sensitive: true, has_default_value });
  const { command } = writeCurl("http://127.0.0.1/o'dd", { inputs: { text, 'a key': 'hunter2' } }, [
    secret('a key', true),
    secret('a-key', false),
    secret('untouched', true),
  ]);
  const run = (env: Record<string, string>) =>
    execa('sh', ['-c', `curl() { printf '%s\\0' "$@"; }; ${command}`], { env, reject: false });
  const env = { GRAINYARD_TOKEN: 'mine', INPUT_A_KEY: text };
  expect(command).not.toContain('hunter2');
  expect(await run(env)).toMatchObject({ failed: true, stdout: '' });

  const [url, , authorization, , , , body] = (await run({ ...env, INPUT_A_KEY_: 'b' })).stdout.split('\0');
  expect([url, authorization]).toEqual(["http://127.0.0.1/o'dd", 'Authorization: Bearer mine']);
  expect(JSON.parse(body)).toEqual({ inputs: { text, 'a key': text, 'a-key': 'b' } });
});

test('only http and https become links', () => {
  const others = [
    'javascript:alert(1)',
    ' javascript://https://a',
    'data:text/html,x',
    'file:///a',
    '//a',
    'http://',
    'http://[',
    'http://a b',
  ];
  expect(others.filter(findWebAddress)).toEqual([]);
  expect(findWebAddress('HTTPS://example.com/a?b')).toBe('https://example.com/a?b');
});

test('a log reads the same however it is cut, with colours carried over lines', () => {
  const bytes = Buffer.from('ü\r\n\x1b[31mred\nstill\x1b[0m\n1%\r100%\nok: [host]');
  for (const size of [1, 3, bytes.length]) {
    const lines = createLines();
    for (let at = 0; at < bytes.length; at += size) lines.push(bytes.subarray(at, at + size));
    expect(lines.all.flatMap(paint).map(({ text, className }) => `${text}|${className}`)).toEqual([
      'ü|',
      'red|ansi-red',
      'still|ansi-red',
      '100%|',
      'ok: [host]|ansi-green',
    ]);
  }
});

test('a grain lies right of what it depends on, and inside its nested blueprint', () => {
  const grain = (path: string, depends_on: string[] = [], grains?: object[]) => ({
    path,
    depends_on,
    grains,
  });
  const { boxes, edges } = layOut([
    grain('constructor'),
    grain('group', ['constructor'], [grain('group/a'), grain('group/b', ['group/a'])]),
    grain('__proto__', ['constructor', 'group']),
  ]);
  const box = (path: string) => boxes.find((other) => other.path === path);
  expect(edges).toHaveLength(4);
  for (const { from, to } of edges) expect(box(from).x + box(from).width).toBeLessThan(box(to).x);
  const [outer, inner] = [box('group'), box('group/b')];
  expect(inner.x + inner.width).toBeLessThan(outer.x + outer.width);
  expect(inner.y).toBeGreaterThan(outer.y);
});

test('a timeline cuts a day without runs down to a second', () => {
  const run = (day: number, seconds: number) => {
    const at = (second: number) => new Date(Date.UTC(2030, 0, day, 0, 0, second)).toISOString();
    return { queued_at: at(0), started_at: at(0), finished_at: at(seconds) };
  };
  expect(placeRuns([run(2, 5), run(1, 4)], 0)).toMatchObject([
    { started: 0, finished: 0.4 },
    { started: 0.5, finished: 1 },
  ]);
});

test("the durations on offer keep to a policy, and include the policy's own", () => {
  expect(listDurations('PT3H', 'PT60M')).toEqual(['PT30M', 'PT60M', 'PT2H', 'PT3H']);
  expect([40, 2500, 60_000, 3_725_000].map(describeSpan)).toEqual(['40 ms', '2.5 s', '1 min', '1 h 2 min']);
});

test('an update sends only the inputs in view that were changed, and never a mask', () => {
  const input = (name: string, default_value: string | null = null) => ({
    name,
    default_value,
    has_default_value: default_value !== null,
  });
  const value = (name: string, text: string, sensitive = false) => ({ name, value: text, sensitive });
  const fields = withKeptValues(
    [input('secret'), input('same'), input('toDefault', 'a'), input('emptied', 'a'), input('new')],
    [value('secret', '******', true), value('same', 'x'), value('toDefault', 'b'), value('emptied', 'b')],
  );
  expect(fields[0]).toMatchObject({ kept: '', input: { sensitive: true } });
  const edits = new Map(Object.entries({ same: 'x', toDefault: 'a', emptied: '', new: '', gone: 'x' }));
  expect(requestInputs(fields, edits).inputs).toEqual({ toDefault: 'a', emptied: '', new: '' });
});

test('JSON that would arrive as something else is a problem at its field', () => {
  const lossOf = (json: string) =>
    findLosses([{ input: { name: 'map', type: 'dict' } }], new Map([['map', json]]))[0]?.message;
  expect(lossOf('{"a": [1.10]}')).toContain('would arrive as 1.1');
  expect(lossOf('{"a": "1", "a": "2"}')).toContain('"a" is given twice');
  expect(lossOf('{"a": "1.10", "b": 1.0, "c": 100}')).toBeUndefined();
});

test('a problem names no route or JSON field', () => {
  const hint = 'End them first. Then remove it with ?force=true.';
  expect(inPeoplesWords({ code: 'other', message: 'It is in use.', hint }).hint).toBe('End them first.');
  const refused = {
    code: 'invalid_request',
    path: 'owner_email',
    message: '"owner_email": must be one line',
  };
  expect(inPeoplesWords(refused).message).toBe('Owner email must be one line.');
});

test('a removal that was allowed for one version is not allowed for another', () => {
  const allowed = { ...newDraft({ version: 'tag' }), ref: 'v1', removals: ['old'], allowsRemoval: true };
  const allows = (changes: object) => buildUpdate(editDraft(allowed, changes), [], true).allow_removal;
  expect([{ comment: 'x' }, { ref: 'v2' }, { version: 'latest' }].map(allows)).toEqual([true, false, false]);
});

test('hosts share a diff only when it is the very same', () => {
  const change = (target: string, diff: string) => ({ target, summary: 'Write', diff });
  const groups = groupByTarget([change('web10', '+a'), change('web2', '+a'), change('web3', '+b')]);
  expect(groups.map(({ targets }) => targets)).toEqual([['web2', 'web10'], ['web3']]);
});
