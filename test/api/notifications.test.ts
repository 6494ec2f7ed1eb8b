import { rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { SMTP_PASSWORD, startMailbox } from '../support/mailbox.ts';
import { addUser } from '../support/people.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';

const SECRET = 'canary-7be21a';
const URL_KEY = 'canary-url-key';
const PORTAL = 'https://yard.example.com';
const inputs = { password: { sensitive: true, default: SECRET } };
const approvals = [
  { name: 'go', message: 'With {{ .inputs.password }}?', channels: [{ type: 'group', groups: 'leads' }] },
];

const mailbox = await startMailbox();
const server = await startTestServer({ publicUrl: PORTAL, mailServer: mailbox.mailServer });
await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });

async function subscribe(
  space: string,
  target: object,
  fields = {},
  by: Pick<typeof server, 'call'> = server,
) {
  const id = await by.call('POST', `${space}/subscriptions`, { name: 'team', target, ...fields });
  const path = `${space}/subscriptions/${id}`;
  return { id, path, history: () => server.call('GET', `${path}/deliveries`) };
}

async function emptySpace(name: string) {
  await server.call('POST', '/api/spaces', { name });
  return `/api/spaces/${name}`;
}

test("Torque's email goes to whoever made it, until they leave the space", async () => {
  const space = await server.createSpace({
    'blueprints/empty.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  const admin = await addUser(server, { [space.name]: 'Space Admin' });
  const asTheProvider = {
    end_threshold: 10,
    workflow_start_reminder: 0,
    idle_reminders: null,
    description: '',
  };
  const events = { ...asTheProvider, event_types: ['EnvironmentLaunched', 'EnvironmentEnded'] };
  const hook = await subscribe(space.path, { type: 'Email', description: '' }, events, admin);
  const subjects = () => mailbox.to(admin.email).map(({ subject }) => subject);
  const environment = await space.launch('empty', {}, { environment_name: 'a', duration: 'PT1H' });
  // Events and reminders are found by different loops, so the end comes near only once the launch has been told.
  await expect.poll(subjects).toHaveLength(1);
  const soon = new Date(Date.now() + 5 * 60_000).toISOString();
  await server.call('PUT', `${environment.path}/scheduled_end_time?value=${soon}`);
  await expect.poll(subjects).toEqual(['The environment "a" is launching', 'The environment "a" ends soon']);
  await server.call('PUT', `${environment.path}/extend`, { duration: 'PT1M' });
  await expect.poll(subjects).toHaveLength(3);

  await server.call('DELETE', `${space.path}/users/${admin.email}`);
  await environment.end();
  await expect.poll(() => server.sql('SELECT FROM events WHERE pending')).toEqual([]);
  expect(await hook.history()).toHaveLength(3);
  expect(await server.call('GET', `${space.path}/subscriptions`)).toMatchObject([
    { target: { recipients: [] } },
  ]);
  const again = await server.request('PATCH', hook.path, { target: { recipients: [admin.email] } });
  expect(again.body.errors[0].code).toBe('recipient_not_in_space');
});

test("a target is tested without being saved, and turned off, by Torque's routes", async () => {
  const space = await emptySpace('tried');
  const [slack, broken] = [await startReceiver(), await startReceiver((reply) => reply.writeHead(404).end())];
  const attempt = (target: object) => server.request('POST', `${space}/subscriptions/test`, { target });
  expect((await attempt({ type: 'Slack', web_hook: slack.url })).status).toBe(200);
  expect(slack.calls[0].body.text).toBe('A test from Grainyard');
  expect((await attempt({ type: 'Teams', web_hook: broken.url })).body.errors[0].message).toContain(
    'answered 404',
  );
  expect(await server.call('GET', `${space}/subscriptions`)).toEqual([]);

  const hook = await subscribe(space, {
    type: 'Email',
    recipients: ['nobody@example.com', 'pinged@example.com'],
  });
  await server.call('POST', `${hook.path}/ping`);
  await expect.poll(hook.history).toMatchObject([
    { recipient: 'pinged@example.com', status: 'delivered' },
    { recipient: 'nobody@example.com', status: 'failed', response_status: 550 },
  ]);
  await server.call('PATCH', `${space}/subscriptions/setEnabled?subscriptionId=${hook.id}&newValue=false`);
  expect(await server.call('GET', `${space}/subscriptions`)).toMatchObject([
    { is_enabled: false, fault_count: 1 },
  ]);
});

test('a target that would reach nobody, or change its type, is refused', async () => {
  const space = await emptySpace('refusing');
  const { url } = await startReceiver();
  const { id } = await subscribe(space, { type: 'Slack', web_hook: url }, { event_types: [] });
  for (const [target, code, method = 'POST'] of [
    [{ type: 'Slack' }, 'invalid_request'],
    [{ type: 'Email', recipients: ['a@example.com, b@example.com'] }, 'invalid_request'],
    [{ type: 'Email', recipients: [] }, 'recipients_required'],
    [{ type: 'Email', web_hook: url }, 'target_field_unused'],
    [{ web_hook: url, recipients: ['a@example.com'] }, 'target_field_unused'],
    [{ type: 'Slack', web_hook: new URL(url).origin }, 'target_url_incomplete', 'PUT'],
    [{ web_hook: url }, 'target_type_fixed', 'PUT'],
  ] as [object, string, string?][]) {
    const query = method === 'PUT' ? `?subscriptionId=${id}` : '';
    const { body } = await server.request(method, `${space}/subscriptions${query}`, { name: 'x', target });
    expect(body.errors[0].code, JSON.stringify(target)).toBe(code);
  }
});

test('Slack, Teams and a mail server get each notification across a restart, once and with no secret', async () => {
  const file = `${await temporaryDirectory()}/managed`;
  const task = { copy: { dest: file, content: '{{ password }}' } };
  const space = await server.createSpace({
    'site.yml': JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks: [task] }]),
    'blueprints/broken.yaml': blueprint({
      inputs,
      grains: { web: shellGrain('echo {{ .inputs.password }} >&2; exit 3') },
    }),
    'blueprints/gated.yaml': blueprint({ inputs, grains: { db: { ...shellGrain('true'), approvals } } }),
    'blueprints/site.yaml': blueprint({
      inputs,
      outputs: { login: { value: '{{ .inputs.password }}' } },
      grains: {
        site: {
          kind: 'ansible',
          spec: { source: { path: 'site.yml' }, inputs: [{ password: '{{ .inputs.password }}' }] },
        },
      },
    }),
  });
  const [owner, lead, admin] = await Promise.all(
    ['Member', 'Member', 'Admin'].map((role) => addUser(server, { [space.name]: `Space ${role}` })),
  );
  const outsider = await addUser(server);
  await server.call('POST', '/api/groups', { group_name: 'Leads', users: [lead.email, outsider.email] });
  const [slack, teams] = [await startReceiver(), await startReceiver((reply) => reply.writeHead(202).end())];
  slack.state.down = teams.state.down = mailbox.state.down = true;
  const hooks = [
    await subscribe(space.path, { type: 'Slack', web_hook: `${slack.url}/${URL_KEY}` }),
    await subscribe(space.path, { type: 'Teams', web_hook: `${teams.url}?sig=${URL_KEY}` }),
    await subscribe(space.path, { type: 'Email', recipients: ['ops@example.com'], notify_involved: true }),
  ];

  const launch = (name: string, duration = 'PT2H') =>
    space.launch(name, {}, { environment_name: name, owner_email: owner.email, duration });
  const [broken, gated, site] = [
    await launch('broken'),
    await launch('gated'),
    await launch('site', 'PT20M'),
  ];
  await Promise.all([broken.settled(), site.settled()]);
  await rm(file);
  await site.operate({ kind: 'drift_check' });
  const errors = async () =>
    (await Promise.all(hooks.map(({ history }) => history()))).flat().map(({ error }) => error);
  await expect.poll(errors).toEqual(Array(4 + 4 + 8).fill(expect.any(String)));

  // Without its built-in agent, which is then gone.
  await server.restart({ concurrency: 0, leaseSeconds: 1 });
  slack.state.down = teams.state.down = mailbox.state.down = false;
  await expect
    .poll(async () => {
      // Each time, since an attempt that failed just now has yet to set its pause.
      await server.sql('UPDATE deliveries SET due_at = now() WHERE due_at IS NOT NULL');
      return (await Promise.all(hooks.map(({ history }) => history()))).flat().map(({ status }) => status);
    })
    .toEqual(Array(5 + 5 + 10).fill('delivered'));

  const [gone, failed, asked, near, drifted] = [
    'The agent "default" is gone',
    'The environment "broken" is active with an error',
    'The environment "gated" awaits approval',
    'The environment "site" ends soon',
    'The environment "site" has drifted',
  ];
  const all = [gone, failed, asked, near, drifted];
  const subjects = (address: string) =>
    mailbox
      .to(address)
      .map(({ subject }) => subject)
      .sort();
  expect(slack.calls.map(({ body }) => body.text).sort()).toEqual(all);
  expect(teams.calls.map(({ body }) => body.attachments[0].content.body[0].inlines[0].text).sort()).toEqual(
    all,
  );
  expect(subjects('ops@example.com')).toEqual(all);
  expect([owner, lead, admin, outsider].map(({ email }) => subjects(email))).toEqual([
    [failed, near, drifted],
    [asked],
    [gone],
    [],
  ]);

  const mailed = mailbox.to('ops@example.com').map(({ text, raw }) => `${text!}${raw}`);
  for (const texts of [slack.calls.map(({ text }) => text), teams.calls.map(({ text }) => text), mailed]) {
    const approval = texts.find((text) => text.includes('awaits approval'));
    expect(approval).toContain(`${PORTAL}/spaces/${space.name}/environments/${gated.id}`);
    expect(approval).toContain('With ******?');
    expect(texts.find((text) => text.includes('with an error'))).toContain('Grain web: ');
    for (const secret of [SECRET, SMTP_PASSWORD, URL_KEY]) expect(texts.join()).not.toContain(secret);
  }
  const shown = JSON.stringify([
    await server.call('GET', `${space.path}/subscriptions`),
    await server.call('GET', '/api/settings/audit'),
    await server.sql('SELECT w::text FROM webhooks w'),
  ]);
  expect(shown).not.toContain(URL_KEY);
});

test('an email is refused while the server has no mail server', async () => {
  await server.restart({ mailServer: undefined });
  const { body } = await server.request('POST', '/api/spaces/default/subscriptions', {
    name: 'x',
    target: { type: 'Email' },
  });
  expect(body.errors[0]).toMatchObject({
    code: 'mail_server_missing',
    hint: expect.stringContaining('SMTP_URL'),
  });
});
