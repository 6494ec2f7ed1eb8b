import { once } from 'node:events';
import { rm } from 'node:fs/promises';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const saying = (word: string) => ({
  'blueprints/app.yaml': blueprint({
    outputs: { word: { value: word } },
    grains: { app: shellGrain('true') },
  }),
});

/** A git host that accepts connections and never answers, until the test ends. */
async function startHangingHost() {
  const sockets: Socket[] = [];
  const host = createServer((socket) => sockets.push(socket.on('error', () => undefined))).listen(
    0,
    '127.0.0.1',
  );
  await once(host, 'listening');
  onTestFinished(() => {
    host.close();
    for (const socket of sockets) socket.destroy();
  });
  return { sockets, url: `git://127.0.0.1:${String((host.address() as AddressInfo).port)}` };
}

test('hosts that hang delay no other repository, in their own space or another', async () => {
  const { sockets, url } = await startHangingHost();
  const spaces = [await server.createSpace(saying('old')), await server.createSpace(saying('old'))];
  for (const space of spaces) await server.call('GET', `${space.path}/blueprints`);
  for (const name of ['a', 'b', 'c', 'd', 'e'])
    await server.call('POST', `${spaces[0].path}/repositories`, {
      repository_name: name,
      repository_url: `${url}/${name}`,
    });
  await expect.poll(() => sockets.length).toBeGreaterThanOrEqual(4);

  await server.call('POST', `${spaces[0].path}/catalog`, {
    blueprint_name: 'app',
    repository_name: 'assets',
  });
  expect(await server.call('GET', `${spaces[0].path}/catalog?wait=0`)).toMatchObject([{ name: 'app' }]);

  for (const space of spaces) {
    await space.repository.commit(saying('new'));
    await server.call('POST', `${space.path}/repositories/assets/update`);
    const environment = await space.launch('app');
    expect(await server.call('GET', `${environment.path}/outputs?wait=60`)).toEqual({ word: 'new' });
  }
});

test("a launch's reply says when its repository's last sync failed", async () => {
  const space = await server.createSpace(saying('old'));
  await (await space.launch('app')).settled();
  await rm(space.repository.path, { recursive: true });
  await server.call('POST', `${space.path}/repositories/assets/update`);
  expect(await server.call('POST', `${space.path}/environments`, { blueprint_name: 'app' })).toMatchObject({
    warnings: [{ code: 'repository_out_of_date' }],
  });
});
