import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startTestServer } from '../support/server.ts';
import { FIXTURE_SPACE, openFixture } from './open-fixture.ts';
import { DATABASE_PASSWORD, shopFiles, startShopHosts, storeShopSettings } from './shop.ts';

/** Both hosts start with the file that the playbooks write and remove. */
async function startHosts() {
  const hosts = await startShopHosts();
  const [onStaging, onProduction] = [hosts.staging, hosts.production].map(({ home }) =>
    join(home, 'shop.conf'),
  );
  await writeFile(onStaging, 'staging');
  await writeFile(onProduction, 'production');
  async function expectOnlyStagingTornDown() {
    expect(existsSync(onStaging)).toBe(false);
    expect(await readFile(onProduction, 'utf8')).toBe('production');
    expect(hosts.production.log()).not.toMatch(/Accepted|Connection/);
  }
  return { ...hosts, onStaging, expectOnlyStagingTornDown };
}

async function expectStatus(details, status) {
  const { computed_status, state } = await details;
  expect(computed_status, JSON.stringify(state.errors)).toBe(status);
}

async function updateAndEnd(server, environment, hosts) {
  const { network } = await environment.outputs();
  await server.call('POST', `${environment.path}/update_v2`, { inputs: { release: 'v2' } });
  await expectStatus(environment.settled(), 'Active');
  expect(await readFile(hosts.onStaging, 'utf8')).toBe(`v2 ${network} app:${DATABASE_PASSWORD}\n`);
  expect(await environment.log('web')).toContain(`+v2 ${network} app:******`);

  await expectStatus(environment.end(), 'Ended');
  expect(await environment.log('network')).toContain('removed the network shop');
  await hosts.expectOnlyStagingTornDown();
}

/** The fixture's key opened hosts that are gone, so it is rotated before any run starts. */
async function openOnHosts(hosts) {
  const fixture = await openFixture('0498cac', { ...hosts.agent, concurrency: 0 });
  await fixture.server.call('PUT', `${FIXTURE_SPACE}/settings/credentialstore/deploy-key`, hosts.login);
  await fixture.server.restart({ concurrency: 4 });
  return fixture;
}

test('staging is launched, updated and ended, and production is never touched', async () => {
  const hosts = await startHosts();
  const server = await startTestServer(hosts.agent);
  const space = await server.createSpace(await shopFiles());
  await storeShopSettings(server, space.path, hosts.login);
  const environment = await space.launch('shop');
  await expectStatus(environment.settled(), 'Active');
  await updateAndEnd(server, environment, hosts);
});

test('so it is for what 0498cac launched, and for a teardown that it queued', async () => {
  const hosts = await startHosts();
  const { server, named } = await openOnHosts(hosts);
  await expectStatus(named('shop with a queued teardown').settled(), 'Ended');
  await hosts.expectOnlyStagingTornDown();
  await updateAndEnd(server, named('shop'), hosts);
});

test('what 0498cac launched ends on staging without an update first', async () => {
  const hosts = await startHosts();
  const { named } = await openOnHosts(hosts);
  await named('shop with a queued teardown').settled();
  await writeFile(hosts.onStaging, 'staging');
  await expectStatus(named('shop').end(), 'Ended');
  await hosts.expectOnlyStagingTornDown();
});
