import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import type { GrainResult } from '../../src/blueprint/scope.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { runScript } from '../../src/grains/sdk/scripts.ts';
import { blueprint, exporting, playbook } from '../support/client.ts';
import { createWorkspace, runGrain, scopeOf, supplied } from '../support/grain.ts';

const URL_OUTPUT = 'scripts.pre-ansible-run.outputs.url';

test.each([
  ['does not export them', 'url="a b\nc"; empty=; other=1'],
  ['has a broken first line', '#!binbash\nexport url="a b\nc" empty='],
  ['is strict, changes IFS and exits', 'set -euf; IFS=,; url="a b\nc"; empty=; exit 0'],
])('the declared outputs come back from a script that %s', async (_, text) => {
  const { workspace } = await createWorkspace({ files: { s: text } });
  const script = { source: { path: 's' }, args: [], outputs: ['url', 'empty', 'unset'] };
  const { outputs } = await runScript(script, {}, workspace).finally(workspace.close);
  expect(outputs).toEqual({ url: 'a b\nc', empty: '' });
});

test("a pre-ansible-run script's outputs join the playbook's", async () => {
  const { outcome } = await runGrain({
    spec: 'scripts: { pre-ansible-run: { source: { path: s }, outputs: [url] } }',
    files: { s: 'url=there', 'site.yml': playbook(exporting({ url: 'own' })) },
  });
  expect(outcome.outputs).toEqual({ url: 'own', [URL_OUTPUT]: 'there' });
});

test('a blueprint may read only the outputs that a script declares', () => {
  const scripts = { 'pre-ansible-run': { source: { path: 's' }, outputs: ['url'] } };
  const grains = { a: { kind: 'ansible', spec: { source: { path: 'site.yml' }, scripts } } };
  const read = (path: string) =>
    readBlueprint(
      blueprint({ grains, outputs: { x: { value: `{{ .grains.a.${path} }}`, sensitive: true } } }),
      kinds,
    );
  expect(read(URL_OUTPUT).blueprint?.grains).toMatchObject([
    { requiredOutputs: [URL_OUTPUT], sensitiveOutputs: [URL_OUTPUT] },
  ]);
  for (const path of ['pre-ansible-run.outputs.uri', 'post-helm-install.outputs.url', 'pre-ansible-run.url'])
    expect(read(`scripts.${path}`).errors).toMatchObject([{ code: 'unknown_script_output' }]);
});

test("templates keep a script's outputs apart from the grain's, with their secrecy", () => {
  const render = (a: GrainResult, path: string) =>
    createRenderer(scopeOf({ grains: { a } })).value(`{{ .grains.a.${path} }}`);
  const outputs = {
    ...supplied({ url: 'own' }),
    [URL_OUTPUT]: { data: 'there', supplied: true, sensitive: true },
  };
  expect(render({ outputs }, URL_OUTPUT)).toEqual({ data: 'there', supplied: true, sensitive: true });
  expect(render({ outputs }, 'scripts.pre-ansible-run.outputs')).toMatchObject({
    data: { url: 'there' },
    sensitive: true,
  });
  expect(render({ outputs }, 'outputs').data).toEqual({ url: 'own' });
  expect(render({ outputs: {}, skipped: true }, URL_OUTPUT).data).toBe('');
});
