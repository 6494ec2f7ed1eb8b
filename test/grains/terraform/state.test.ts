import { once } from 'node:events';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findState, KEPT_ELSEWHERE } from '../../../src/grains/terraform/state.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { terraforms } from '../../support/tools.ts';
import { createGrain, resourcesIn } from './setup.ts';

const twoSteps = (command: string) => `
  resource "terraform_data" "first" { input = "one" }
  resource "terraform_data" "second" {
    depends_on = [terraform_data.first]
    provisioner "local-exec" { command = "${command}" }
  }
  output "first" { value = terraform_data.first.output }`;

/** Terraform's `http` backend. */
async function startBackend(refusesWrites = false) {
  const held = new Map<string, string>();
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const path = request.url ?? '';
      if (request.method === 'GET') return response.writeHead(held.has(path) ? 200 : 404).end(held.get(path));
      if (!refusesWrites) held.set(path, body);
      return response.writeHead(refusesWrites ? 403 : 200).end();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { held, url: `http://127.0.0.1:${String((server.address() as AddressInfo).port)}` };
}

describe.each(terraforms)('$kind', (tool) => {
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

  test("when the module's own backend refuses the state, errored.tfstate is stored", async () => {
    const { url } = await startBackend(true);
    const main = `terraform {\n backend "http" { address = "${url}" }\n}\n${twoSteps('true')}`;
    const grain = await createGrain({ ...tool, files: { 'module/main.tf': main } });
    expect((await grain.run('deploy')).error?.message).toContain('errored.tfstate');
    expect(resourcesIn(grain.states.at(-1))).toEqual(['first', 'second']);
  });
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
