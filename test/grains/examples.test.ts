import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { resolveInputs } from '../../src/blueprint/inputs.ts';
import type { GrainDefinition } from '../../src/blueprint/model.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import { executedKind, kinds } from '../../src/grains/kinds.ts';
import type { Phase } from '../../src/grains/sdk/kind.ts';
import { runJob, scopeOf, supplied, temporaryFolder } from '../support/grain.ts';
import { ansiblesInPass } from '../support/tools.ts';

const examples = fileURLToPath(new URL('../../examples', import.meta.url));

test.each(ansiblesInPass)(
  'static-site builds a site and removes it on ansible-core $version',
  async ({ bin }) => {
    const { blueprint, errors, warnings } = readBlueprint(
      await readFile(join(examples, 'blueprints/static-site.yaml')),
      kinds,
    );
    expect([...errors, ...warnings]).toEqual([]);
    const { inputs = [], outputs = [], grains = [] } = blueprint ?? {};
    const scope = scopeOf({ inputs: resolveInputs(inputs, { title: '<b>{{ 7 * 7 }}</b>' }) });
    const env = { TMPDIR: await temporaryFolder() };

    async function run({ name, kind, spec }: GrainDefinition, phase: Phase) {
      const prepared = executedKind(kind).prepare(spec, phase, createRenderer(scope));
      if (!prepared) return;
      const { outcome, log } = await runJob(prepared.job, { files: examples, bin, env });
      expect(outcome.error).toBeUndefined();
      expect(log).not.toContain('WARNING');
      if (phase === 'deploy') scope.grains[name] = { outputs: supplied(outcome.outputs) };
    }

    for (const grain of grains) await run(grain, 'deploy');
    const shown = Object.fromEntries(
      outputs.map(({ name, value }) => [name, createRenderer(scope).value(value).data]),
    );
    expect(shown).toMatchObject({
      archive: { bytes: expect.any(Number) },
      pages: ['index.html', 'topic-1.html', 'topic-2.html', 'topic-3.html'],
    });
    const site = dirname(fileURLToPath(shown.site as string));
    expect(site).toContain(scope.attributes.envId);
    const page = await readFile(join(site, 'index.html'), 'utf8');
    expect(page).toContain('<h1>&lt;b&gt;{{ 7 * 7 }}&lt;/b&gt;</h1>');
    const checksum = createHash('sha256').update(page).digest('hex');
    expect(await readFile(join(site, 'SHA256SUMS'), 'utf8')).toContain(`${checksum}  index.html\n`);

    for (const grain of grains.toReversed()) await run(grain, 'destroy');
    expect(existsSync(dirname(site))).toBe(false);
  },
);

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test.each([
    ['vault', {}, { recipe: 'Flour, water, salt and time' }],
    ['roles', { guest: '{{ 7 * 7 }}' }, { greeting: 'Hello, {{ 7 * 7 }}!' }],
  ])('%s with %j exports %j', async (name, given, outputs) => {
    const text = await readFile(join(examples, `blueprints/${name}.yaml`));
    const { blueprint, errors, warnings } = readBlueprint(text, kinds);
    expect([...errors, ...warnings]).toEqual([]);
    const render = createRenderer(scopeOf({ inputs: resolveInputs(blueprint?.inputs ?? [], given) }));
    const [job] =
      blueprint?.grains.map(({ kind, spec }) => executedKind(kind).prepare(spec, 'deploy', render)?.job) ??
      [];
    const { outcome, log } = await runJob(job, { files: examples, bin });
    expect(outcome).toEqual({ exitCode: 0, outputs, warnings: [] });
    expect(log).not.toContain('WARNING');
  });
});
