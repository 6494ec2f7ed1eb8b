import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { shell } from '../../../src/grains/shell/index.ts';
import { supplied, temporaryFolder } from '../../support/grain.ts';
import { defaultAnsible } from '../../support/tools.ts';
import { deploying, prepareShell, readShell, runShell } from './grain.ts';

it('gives each command its own bash in one directory, with files, env-vars and inputs', async () => {
  const spec = {
    ...deploying(
      'export LOST=1; echo kept > note; cd /',
      { name: 'first', command: 'source set.sh §', outputs: ['GOT', 'GIVEN', 'LOCAL'] },
      {
        name: 'second one',
        command:
          'echo; echo "$LOST$(cat note ~/note)"; echo noise >&2; hello > /dev/stdout; wc -c < data.csv',
      },
      { name: 'inputs', command: 'cat "$GRAINYARD_INPUTS_FILE"' },
    ),
    files: ['scripts/set.sh', 'hello', 'data.csv'].map((path) => ({ source: 'infra', path })),
    'env-vars': [{ GIVEN: '§!' }],
    inputs: [{ size: '§' }],
  };
  const files = {
    'scripts/set.sh': 'export GOT="$1\r\nline"\r\nLOCAL=1\r\nexit 0\r\n',
    hello: '#!/bin/sh\r\necho hello\r\n',
    'data.csv': 'a\r\n',
  };
  const { outcome, log } = await runShell(prepareShell(spec, 'a b'), { files });
  const outputs = { GOT: 'a b\nline', GIVEN: 'a b!' };
  expect(outcome).toEqual({
    exitCode: 0,
    outputs,
    commands: {
      first: { outputs, output: '' },
      'second one': { outputs: {}, output: expect.stringMatching(/^kept\nkept\nhello\n *3$/) as string },
      inputs: { outputs: {}, output: '{"size":"a b"}' },
    },
    warnings: [expect.objectContaining({ code: 'output_not_exported' })],
  });
  expect(log).toContain('noise\n');
  expect(log).toContain('hello\n');
});

it('fails only for the last command, warns of earlier ones and keeps what was exported', async () => {
  const failing = { name: 'make', command: 'export ID=7\nno-such-program §', outputs: ['ID'] };
  const passed = await runShell(prepareShell(deploying('echo why; exit 3', true)));
  expect(passed.outcome.error).toBeUndefined();
  expect(passed.outcome.warnings).toMatchObject([
    { message: 'The command 1 of 2 failed with exit code 3:\nwhy' },
  ]);

  const { outcome } = await runShell(prepareShell(deploying('true', failing)));
  expect(outcome).toMatchObject({ exitCode: 127, outputs: { ID: '7' }, error: { code: 'command_failed' } });
  expect(outcome.error?.message).toMatch(/^The command "make" failed.*line 2: no-such-program/s);
});

it("destroys with the grain's own outputs, and has nothing to do without destroy commands", async () => {
  const deploy = { commands: [{ name: 'make', command: 'export ID=7', outputs: ['ID'] }] };
  const command = 'echo {{ .grains.it.activities.deploy.commands.make.outputs.ID }}';
  const outputs = supplied({ ID: '7' });
  const grains = { it: { outputs, commands: { make: { outputs } } } };
  const spec = { activities: { deploy, destroy: { commands: [command] } } };
  expect((await runShell(prepareShell(spec, '', 'destroy', { grains }))).log).toContain('\n7\n');
  expect(prepareShell({ activities: { deploy } }, '', 'destroy')).toBeUndefined();
});

it('starts one bash for one command, with no value in its arguments or environment', async () => {
  const folder = await temporaryFolder();
  await runShell(
    prepareShell(deploying(`: §; echo "$BASH_EXECUTION_STRING $0 $*" >>"$SEEN"; env >>"$SEEN"`), 'hush'),
    {
      env: { SEEN: join(folder, 'seen'), BASH_ENV: `$(echo started >>"$SEEN")` },
    },
  );
  const seen = await readFile(join(folder, 'seen'), 'utf8');
  expect(seen.match(/^started$/gm)).toHaveLength(1);
  expect(seen).toContain('command.sh');
  expect(seen).not.toContain('hush');
});

it('neither waits for a background process nor keeps an endless output', async () => {
  const spec = deploying(
    { name: 'daemon', command: 'mkfifo gate; cat gate & echo started' },
    { name: 'noisy', command: 'echo >gate; yes | head -c 2000000' },
  );
  const { outcome, log } = await runShell(prepareShell(spec));
  expect(outcome.commands).toEqual({ daemon: { outputs: {}, output: 'started' }, noisy: { outputs: {} } });
  expect(log.slice(-200)).toContain('more than 256 KiB');
});

it("installs a role where the environment's later grains find it", async () => {
  const place = { agentDirectory: await temporaryFolder(), bin: defaultAnsible.bin };
  const install =
    'mkdir -p web/meta && echo "{}" >web/meta/main.yml && tar czf web.tgz web && ansible-galaxy role install web.tgz,,web';
  expect((await runShell(prepareShell(deploying(install)), place)).outcome.error).toBeUndefined();
  const later = await runShell(prepareShell(deploying('ls "$GRAINYARD_INSTALLS/roles"')), place);
  expect(later.log).toContain('\nweb\n');
});

it('reads files as sources, where a commit wins over a branch', () => {
  const files = [{ source: 'infra', path: 'a.sh', branch: 'main', commit: 'abc1234' }];
  const spec = shell.schema.parse({ ...deploying('true'), files });
  expect(shell.sources(spec, 'deploy')).toEqual([{ store: 'infra', path: 'a.sh', commit: 'abc1234' }]);
  expect(shell.sources(spec, 'destroy')).toEqual([]);
  expect(readShell({ ...deploying('true'), files }).mentions).toMatchObject([
    { type: 'repository', name: 'infra' },
  ]);
});

it('says what is wrong with a spec', () => {
  const codes = (spec: object) => {
    const { errors, warnings } = readShell(spec);
    return [...errors, ...warnings].map(({ code }) => code);
  };
  expect(codes({ activities: { deploy: { commands: ['a', null] }, destroy: null }, files: null })).toEqual(
    [],
  );
  expect(codes({})).toEqual(['missing_key']);
  expect(codes(deploying({ 'echo "a': 'b"' }))).toEqual(['missing_key', 'unknown_key']);
  expect(codes(deploying({ command: 'a', outputs: null, ouputs: ['X'] }))).toEqual(['unknown_key']);
  expect(codes(deploying({ name: 'a', command: 'b' }, { name: 'a', command: 'c' }))).toEqual([
    'duplicate_command',
  ]);
  expect(codes({ ...deploying('a'), files: [{ path: '../a.sh' }] })).toHaveLength(1);
  expect(codes(deploying('echo {{ .grains.it.outputs.X }}'))).toEqual(['not_an_ancestor']);
});

it.each([
  ['its variables', "trap '' XFSZ; ulimit -f 1; export GOT=$(seq 9999)"],
  ['its output', 'prlimit --pid $PPID --fsize=100; seq 9999; export GOT=1'],
])('fails when the disk has no room for %s', async (_, command) => {
  const job = prepareShell(deploying({ name: 'fill', command, outputs: ['GOT'] }));
  await expect(runShell(job)).rejects.toThrow("to the agent's disk");
});
