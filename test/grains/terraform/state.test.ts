import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { catchStateDump } from '../../../src/grains/terraform/state-dump.ts';
import { findState, KEPT_ELSEWHERE } from '../../../src/grains/terraform/state.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { startBackend } from '../../support/state-backend.ts';
import { terraformsInPass } from '../../support/tools.ts';
import { createGrain, resourcesIn } from './setup.ts';

const twoSteps = (command: string) => `
  resource "terraform_data" "first" { input = "one" }
  resource "terraform_data" "second" {
    depends_on = [terraform_data.first]
    provisioner "local-exec" { command = "${command}" }
  }
  output "first" { value = terraform_data.first.output }`;

describe.each(terraformsInPass)('$kind', (tool) => {
  test('a failed apply keeps its state and outputs, and another agent destroys what it made', async () => {
    const grain = await createGrain({ ...tool, files: { 'module/main.tf': twoSteps('exit 1') } });
    expect(await grain.run('deploy')).toMatchObject({
      error: { message: expect.stringContaining('local-exec provisioner error') },
      outputs: { first: 'one' },
    });
    expect(resourcesIn(grain.states.at(-1))).toContain('first');
    expect((await grain.run('destroy')).error).toBeUndefined();
    expect(resourcesIn(grain.states.at(-1))).toEqual([]);
  });

  test('a cancel interrupts once, and what was finished is stored', async () => {
    const cancel = new AbortController();
    const grain = await createGrain({
      ...tool,
      files: { 'module/main.tf': twoSteps('echo $((6 * 7))x; exec sleep 100') },
    });
    const { done, log, scratch } = await grain.start('deploy', { signal: cancel.signal });
    await expect.poll(log).toContain('42x');
    // OpenTofu writes its state at most every 20 seconds, and when interrupted.
    if (tool.kind === 'terraform') {
      await expect.poll(() => resourcesIn(grain.states.at(-1))).toContain('first');
      expect(resourcesIn(await findState(scratch))).toContain('first');
    }
    cancel.abort();
    await done.catch(() => undefined);
    expect(resourcesIn(grain.states.at(-1))).toContain('first');
    expect(log()).toContain('Interrupt received');
    expect(log()).not.toContain('Two interrupts');
  });

  test("the blueprint's backend replaces the module's, under a name for the environment and grain", async () => {
    const { held, url } = await startBackend();
    const grain = await createGrain({
      ...tool,
      files: { 'module/main.tf': `terraform {\n backend "pg" {}\n}\n${twoSteps('true')}` },
      inputs: { folder: '${x}' },
      spec: { backend: { type: 'http', 'base-address': `${url}/{{ .inputs.folder }}/` } },
    });
    const path = '/$%7Bx%7D/e12345678901_data%2Fmy%20db';
    const deployed = await grain.run('deploy');
    expect([deployed.error, deployed.outputs]).toEqual([undefined, { first: 'one' }]);
    expect([...held.keys()].map(decodeURIComponent)).toEqual([decodeURIComponent(path)]);
    expect(grain.states).toEqual([KEPT_ELSEWHERE]);
    expect((await grain.run('destroy')).error).toBeUndefined();
    expect([...held.values()].map((state) => resourcesIn(state))).toEqual([[]]);
  });

  test("when the module's own backend refuses the state, errored.tfstate is stored and pushed later", async () => {
    const backend = Object.assign(await startBackend(), { refusesWrites: true });
    const { url } = backend;
    const main = `terraform {\n backend "http" { address = "${url}" }\n}\n${twoSteps('true')}`;
    const grain = await createGrain({ ...tool, files: { 'module/main.tf': main } });
    expect((await grain.run('deploy')).error?.message).toContain('errored.tfstate');
    expect(resourcesIn(grain.states.at(-1))).toEqual(['first', 'second']);
    backend.refusesWrites = false;
    expect((await grain.run('destroy')).log).toContain('2 destroyed');
  });

  test('a state that does not fit on the disk is stored, stays out of the log, and is destroyed', async () => {
    const bin = await temporaryFolder();
    const limited = `#!/bin/sh\n[ "$1" = apply ] && ulimit -f 20\nexec '${join(tool.bin, tool.program)}' "$@"\n`;
    await writeFile(join(bin, tool.program), limited, { mode: 0o755 });
    const main = `resource "terraform_data" "first" { triggers_replace = sensitive([for i in range(999) : "canary-\${i}"]) }`;
    const grain = await createGrain({ ...tool, bin, files: { 'module/main.tf': main } });
    const { error, log } = await grain.run('deploy');
    expect(error?.code).toBe('terraform_failed');
    expect(log + String(error?.message)).not.toContain('canary');
    expect((await grain.run('destroy')).log).toContain('1 destroyed');
  });

  test('a destroy of targets takes what they needed too, and spares what the backend had before', async () => {
    const { url, held } = await startBackend();
    const main = `${twoSteps('true')}\nresource "terraform_data" "theirs" {}`;
    const targeting = (name: string, backend = '') =>
      createGrain({
        ...tool,
        files: { 'module/main.tf': main + backend },
        spec: { 'target-resource': [`terraform_data.${name}`] },
      });
    const backend = `\nterraform {\n backend "http" { address = "${url}" }\n}`;
    await (await targeting('theirs', backend)).run('deploy');
    const [local, remote] = [await targeting('second'), await targeting('second', backend)];
    for (const grain of [local, remote]) await grain.run('deploy').then(() => grain.run('destroy'));
    expect([resourcesIn(local.states.at(-1)), resourcesIn(held.get('/'))]).toEqual([[], ['theirs']]);
  });
});

test.each([1, 7, 1000])('a printed state is caught in chunks of %i bytes', (size) => {
  const state = `${JSON.stringify({ version: 4, serial: 1, outputs: { a: { value: 'é' } } }, null, 2)}\n`;
  const output = Buffer.from(`before é\n{\n  "other": 1\n}\n${state}after\n`);
  const { filter, text } = catchStateDump();
  const chunks = Array.from({ length: output.length / size + 1 }, (_, at) =>
    filter(output.subarray(at * size, (at + 1) * size)),
  );
  expect(Buffer.concat(chunks).toString()).toMatch(
    /^before é\n\{\n {2}"other": 1\n\}\n\(The state .*\)\nafter\n$/,
  );
  expect(text()).toBe(state);
});

test('rescue passes over a torn state, and over a link that leaves the run', async () => {
  const folder = await temporaryFolder();
  const scratch = join(folder, 'run', 'scratch');
  const state = (serial: number) => JSON.stringify({ serial, lineage: 'l' });
  await mkdir(scratch, { recursive: true });
  expect(await findState(scratch)).toBeUndefined();

  await writeFile(join(folder, 'another'), state(9));
  await symlink(join(folder, 'another'), join(scratch, 'errored.tfstate'));
  await writeFile(join(scratch, 'last-whole.tfstate'), state(1));
  await writeFile(join(scratch, 'live.tfstate'), state(2).slice(0, -3));
  expect(await findState(scratch)).toBe(state(1));
  await writeFile(join(scratch, 'live.tfstate'), state(2));
  expect(await findState(scratch)).toBe(state(2));
});
