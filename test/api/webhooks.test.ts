import { createHmac } from 'node:crypto';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const SECRET = 'canary-4f1d9c';
const APP = blueprint({
  inputs: { password: { sensitive: true, default: SECRET } },
  outputs: { site: { value: 'open', kind: 'link' }, login: { value: 'root:{{ .inputs.password }}' } },
  grains: { a: shellGrain('true') },
});

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});
const allow = (...allowed_targets: string[]) =>
  server.call('PUT', '/api/settings/webhooks', { allowed_targets });
beforeEach(() => allow('127.0.0.1'));

async function addWebhook(space: string, web_hook: string, { token = undefined, ...fields } = {}) {
  const body = { name: 'hook', target: { type: 'GenericWebhook', web_hook, token }, ...fields };
  const id = await server.call('POST', `${space}/subscriptions`, body);
  const path = `${space}/subscriptions/${id}`;
  const history = (query = '') => server.call('GET', `${path}/deliveries${query}`);
  async function ping() {
    await server.call('POST', `${path}/ping`);
    await expect.poll(async () => (await history())[0].status).not.toBe('pending');
    return (await history())[0];
  }
  return { id, path, history, ping };
}

async function emptySpace(name: string) {
  await server.call('POST', '/api/spaces', { name });
  return `/api/spaces/${name}`;
}

test("an environment's life arrives in order, signed, in Torque's envelope and past a receiver that hangs", async () => {
  const space = await server.createSpace({ 'blueprints/app.yaml': APP });
  const [hanging, all, ends, stranger] = await Promise.all([
    startReceiver(() => undefined),
    ...[1, 2, 3].map(() => startReceiver()),
  ]);
  const stuck = await addWebhook(space.path, hanging.url);
  const hook = await addWebhook(space.path, all.url, { token: 'their-token' });
  await addWebhook(space.path, ends.url, { event_types: ['EnvironmentEnded'] });
  const elsewhere = await addWebhook(await emptySpace('elsewhere'), stranger.url);
  const { secret } = await server.call('POST', `${hook.path}/secret`);

  const environment = await space.launch('app', {}, { environment_name: 'größe', duration: 'PT1H' });
  await environment.settled();
  await server.call('PUT', `${environment.path}/extend`, { duration: 'PT1H' });
  await server.call('PUT', `${environment.path}/scheduled_end_time?value=2999-01-01T00:00:00Z`);
  await environment.end();
  await expect
    .poll(all.events)
    .toEqual(
      ['Launched', 'Deployed', 'Extended', 'Rescheduled', 'Ended'].map((event) => `Environment${event}`),
    );
  await expect.poll(ends.events).toEqual(['EnvironmentEnded']);
  expect((await stuck.history()).map(({ status }) => status)).toEqual(Array(5).fill('pending'));
  expect(await elsewhere.history()).toEqual([]);

  const { email } = await server.call('GET', '/api/accounts/me');
  expect(all.calls[1].body).toEqual({
    EventType: 'EnvironmentDeployed',
    Token: 'their-token',
    UserEmail: email,
    EventData: {
      id: environment.id,
      Owner: email,
      definition: {
        metadata: {
          name: 'größe',
          space_name: space.name,
          automation: false,
          blueprint: 'app',
          blueprint_name: 'app',
        },
      },
      state: {
        current_state: 'active',
        outputs: [
          { name: 'site', value: 'open', kind: 'link' },
          { name: 'login', value: expect.stringMatching(/^\*+$/), kind: null },
        ],
      },
      computed_status: 'Active',
      workflow_name: null,
    },
  });
  const key = secret.replace('whsec_', '');
  for (const { headers, text, body } of all.calls) {
    const signed = [headers['webhook-id'], headers['webhook-timestamp'], text].join('.');
    expect(headers).toMatchObject({
      'webhook-signature': `v1,${createHmac('sha256', Buffer.from(key, 'base64')).update(signed).digest('base64')}`,
      'x-torque-eventtype': body.EventType,
      'x-torque-token': 'their-token',
    });
    expect(text).not.toContain(SECRET);
  }
  const kept = JSON.stringify([
    await server.call('GET', `${space.path}/subscriptions`),
    await server.sql('SELECT w::text, d::text FROM webhooks w, deliveries d'),
  ]);
  for (const hidden of [key, 'their-token', SECRET]) expect(kept).not.toContain(hidden);
  await server.call('DELETE', space.path);
});

test('a receiver that is down across a restart gets each event, and can have one again', async () => {
  const space = await server.createSpace({ 'blueprints/app.yaml': APP });
  const receiver = await startReceiver();
  receiver.state.down = true;
  const hook = await addWebhook(space.path, receiver.url);
  const environment = await space.launch('app');
  await environment.settled();
  await environment.end();
  const failed = expect.objectContaining({
    status: 'pending',
    error: expect.stringContaining('not be reached'),
  });
  await expect.poll(hook.history).toEqual([failed, failed, failed]);

  await server.restart();
  receiver.state.down = false;
  await expect
    .poll(async () => (await hook.history()).map(({ status }) => status))
    .toEqual(Array(3).fill('delivered'));
  expect(
    receiver.calls.map(({ body }) => `${body.EventType} ${body.EventData.computed_status}`).sort(),
  ).toEqual(['EnvironmentDeployed Active', 'EnvironmentEnded Ended', 'EnvironmentLaunched Launching']);

  const [last, , first] = await hook.history();
  const again = await server.call('POST', `${hook.path}/deliveries/${last.id}/redeliver`);
  await expect.poll(() => receiver.calls[3]?.headers['webhook-id']).toBe(last.event_id);
  expect(await hook.history(`?before=${again.id}&count=1`)).toEqual([last]);

  await server.sql(`UPDATE deliveries SET created_at = now() - interval '31 days' WHERE id = ${first.id}`);
  await server.restart();
  await expect.poll(hook.history).toHaveLength(3);
});

test('a private target is refused as an address and as a name until it is allowed, and no redirect is followed', async () => {
  const space = await emptySpace('guarded');
  const receiver = await startReceiver();
  const redirecting = await startReceiver((reply) => reply.writeHead(307, { location: receiver.url }).end());
  const earlier = await addWebhook(space, receiver.url);
  expect(await (await addWebhook(space, redirecting.url)).ping()).toMatchObject({
    status: 'failed',
    response_status: 307,
  });

  await allow();
  const named = await addWebhook(space, receiver.url.replace('127.0.0.1', 'localhost'));
  for (const [method, query] of [
    ['POST', ''],
    ['PUT', `?subscriptionId=${named.id}`],
  ]) {
    const refused = await server.request(method, `${space}/subscriptions${query}`, {
      name: 'x',
      target: { web_hook: receiver.url },
    });
    expect(refused.body.errors[0].code).toBe('webhook_target_forbidden');
  }
  for (const hook of [earlier, named]) expect((await hook.ping()).error).toContain('has no public address');
  expect(receiver.state.connections).toBe(0);

  for (const entry of ['localhost', '127.0.0.0/8']) {
    await allow(entry);
    expect(await named.ping()).toMatchObject({ status: 'delivered', event_type: 'Ping', attempts: 1 });
  }
});

test('a webhook is replaced and removed only through its own space', async () => {
  const space = await emptySpace('edited');
  const { url } = await startReceiver();
  const hook = await addWebhook(space, url, { token: 'old' });
  const body = { name: 'renamed', target: { web_hook: `${url}/2` }, event_types: ['EnvironmentEnded'] };
  const chosen = `?subscriptionId=${hook.id}`;
  for (const call of [
    `PUT ${chosen}`,
    `DELETE ${chosen}`,
    `POST /${hook.id}/secret`,
    `POST /${hook.id}/ping`,
  ]) {
    const [method, rest] = call.split(' ');
    expect(
      (await server.request(method, `/api/spaces/default/subscriptions${rest}`, body)).status,
      call,
    ).toBe(404);
  }
  await server.call('PUT', `${space}/subscriptions${chosen}`, body);
  expect(await server.call('GET', `${space}/subscriptions`)).toMatchObject([
    { ...body, target: { ...body.target, has_token: false } },
  ]);
  await server.call('DELETE', `${space}/subscriptions${chosen}`);
  expect(await server.call('GET', `${space}/subscriptions`)).toEqual([]);
});
