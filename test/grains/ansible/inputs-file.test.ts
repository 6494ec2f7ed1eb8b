import { expect, test } from 'vitest';
import { exporting, playbook } from '../../support/client.ts';
import { runGrain, temporaryFolder } from '../../support/grain.ts';
import { needsLinux } from '../../support/skips.ts';

const inputsFile = '/var/run/ansible/inputs/inputs.json';
const hint = expect.stringContaining('GRAINYARD_INPUTS_FILE');

test('eight parallel runs each see only their own home and inputs.json', async (context) => {
  needsLinux(context);
  const [agentDirectory, meeting] = [await temporaryFolder(), await temporaryFolder()];
  // No run reads before all have written.
  const shell = [
    'echo {{ id }} >> ~/mine',
    `touch ${meeting}/{{ id }}`,
    `until [ $(ls ${meeting} | wc -l) = 8 ]; do sleep 0.2; done`,
    `cat ~/mine ${inputsFile}`,
  ].join('\n');
  const files = {
    'site.yml': playbook({ raw: shell, register: 'seen' }, exporting({ seen: '{{ seen.stdout_lines }}' })),
  };
  const ids = Array.from({ length: 8 }, (_, index) => `run${String(index)}`);

  const runs = await Promise.all(
    ids.map((id) =>
      runGrain({
        files,
        agentDirectory,
        spec: `inputs: { id: ${id} }`,
        isolation: { enabled: true, hide: [] },
      }),
    ),
  );
  expect(runs.map(({ outcome }) => outcome)).toEqual(
    ids.map((id) => ({ exitCode: 0, outputs: { seen: [id, JSON.stringify({ id })] }, warnings: [] })),
  );
});

test.each([
  ['a playbook', { 'site.yml': playbook({ raw: `cat ${inputsFile}` }), 'read.sh': '' }, ['site.yml']],
  ['a script', { 'site.yml': playbook(), 'read.sh': `cat ${inputsFile} 2>/dev/null` }, ['read.sh']],
  [
    'a role',
    {
      'site.yml': playbook({ include_role: { name: 'reader' } }),
      'roles/reader/tasks/main.yml': `- command: cat ${inputsFile}`,
      'read.sh': '',
    },
    [],
  ],
])('without isolation, %s that fails for want of inputs.json gets a hint', async (_, files, paths) => {
  const { outcome } = await runGrain({
    files,
    spec: 'scripts: { pre-ansible-run: { source: { path: read.sh } } }',
  });
  expect(outcome.error).toMatchObject({ hint });
  expect(outcome.warnings).toMatchObject(
    paths.map((path) => ({ code: 'inputs_file_unavailable', path, hint })),
  );
});
