import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { beforeAll, describe, expect, test } from 'vitest';
import { describeRequest } from '../../src/portal/audit/wording.ts';
import { afterFile } from '../support/cleanup.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const PASSWORD = 'several unrelated words';
const TEAM = '/api/spaces/team';

describe('an admin in a browser', () => {
  let server, page, button, confirm, complaints, dialog;
  const field = (label: string) => dialog.getByLabel(label, { exact: true });
  const row = (text: string) => page.getByRole('row').filter({ hasText: text });
  const press = (text: string, name: string) => row(text).getByRole('button', { name, exact: true }).click();
  async function visit(name: string) {
    const before = await page.title();
    await page.getByRole('link', { name, exact: true }).first().click();
    await expect.poll(() => page.title()).not.toBe(before);
  }
  async function sees(text: string | RegExp) {
    await page.getByRole('main').getByText(text).first().waitFor();
    await expectAccessible(page);
  }
  async function submit() {
    await dialog.getByRole('button').last().click();
    await dialog.waitFor({ state: 'detached' });
  }

  beforeAll(async () => {
    server = await startTestServer({ isolation: 'off' });
    const opened = await openPage(`${server.url()}/account`);
    ({ page, button, confirm, complaints } = opened);
    dialog = page.getByRole('dialog');
    await opened.signInWith(server.token);
  });

  test('is guided through a second space, its repository, a published blueprint and its people', async () => {
    const repository = await createRepository({
      'blueprints/app.yaml': blueprint({
        grains: { a: shellGrain('echo {{ .params.region }}', { agent: { name: 'east' } }) },
      }),
    });
    await confirm('Add space', { Name: 'team' });
    await sees('team');
    await page.getByLabel('Space', { exact: true }).selectOption('team');
    await sees('0 of 6 done');
    await confirm('Add user', { Email: 'boss@example.com', Password: PASSWORD });
    await confirm('Connect repository', { Name: 'infra', URL: repository.path });
    await confirm('Add member', { Email: 'member@example.com', Password: PASSWORD });
    await button('Add credential').click();
    await field('Name').fill('hosts');
    await field('Private key').fill('ssh-ed25519 AAAA');
    await button('Add').click();
    await sees('This is not a private key');
    await page.keyboard.press('Escape');

    await visit('Choose blueprints');
    await button('Publish app').click();
    await button('Policies').click();
    await field('Longest duration').fill('36');
    await expectAccessible(page);
    await submit();
    await sees('36 hours at most');
    await visit('Repositories');
    await confirm('Edit', { Branch: 'main' });
    await sees('1 blueprint, 1 published');

    await visit('Members');
    await button('Add member').click();
    await field('Email').fill('dev@example.com');
    await field('Role').selectOption('Space Developer');
    await field('Password').fill(PASSWORD);
    await submit();
    await sees('Space Developer');
    expect(await server.call('GET', `${TEAM}/users`)).toMatchObject([
      { email: 'dev@example.com', space_role: 'Space Developer' },
      { email: 'member@example.com', space_role: 'Space Member' },
    ]);
    await visit('Catalog');
    await sees('4 of 6 done');
  });

  test('edits only what was touched, and is told of an edit made meanwhile', async () => {
    const region = `${TEAM}/settings/parameters/region`;
    await server.call('POST', '/api/settings/parameters', { name: 'shared', value: 'x' });
    await visit('Settings');
    await visit('Parameters');
    await confirm('Add parameter', { Name: 'region', Value: 'north' });
    await press('region', 'Edit');
    await server.call('PUT', region, { value: 'south' });
    await field('Description').fill('Where');
    await button('Save').click();
    await sees('this edit was not saved');
    await button('Close').click();
    await row('south').waitFor();
    await confirm('Edit', { Value: '' });
    expect(await server.call('GET', region)).toMatchObject({ value: '', description: '' });
    await sees('from the account');

    await visit('Credentials');
    await button('Add credential').click();
    await field('Name').fill('cmdb');
    await field('Type').selectOption('generic');
    await dialog.getByText('Add item').first().click();
    for (const name of ['KEPT', 'DROPPED']) {
      await page.keyboard.type(name);
      await page.keyboard.press('Tab');
      await page.keyboard.type('some value\n');
    }
    expect(await field('Value 1').getAttribute('class')).toContain('masked');
    await submit();
    await press('cmdb', 'Edit');
    await button('Remove item 2').click();
    await expectAccessible(page);
    await submit();
    expect((await server.call('GET', `${TEAM}/settings/credentialstore/cmdb`)).details.env_names).toEqual([
      'KEPT',
    ]);
  });

  test('adds an agent, sees the run that waits for it, and is told what a deletion affects', async () => {
    await page.goto(`${server.url()}/account/agents`);
    await button('Add agent').click();
    await field('Name').fill('east');
    await field('team').check();
    await button('Add').click();
    await sees(/^GRAINYARD_AGENT_TOKEN='gy_[\w-]+' grainyard agent --server 'http:[^']+'$/);
    await server.call('POST', `${TEAM}/environments`, { blueprint_name: 'app', environment_name: 'first' });
    await button('Done').click();
    await confirm('Revoke token');
    await sees('1 waiting run');
    await visit('All runs');
    await sees('No agent named "east" is connected.');

    await visit('Spaces');
    await press('team', 'Delete');
    await sees('These must end first');
    expect(await dialog.getByRole('link').allTextContents()).toEqual(['first']);
    expect(await dialog.getByRole('button', { name: 'Delete' }).isDisabled()).toBe(true);
    await button('Close').click();
  });

  test('manages users and groups, and pages through a list that the address keeps', async () => {
    await visit('Groups');
    await button('Add group').click();
    await field('Name').fill('finance');
    await field('Email 1').fill('member@example.com');
    await field('Role in team').selectOption('Space Member');
    await expectAccessible(page);
    await submit();
    await confirm('Edit', { Description: 'Pays' });
    await sees('Pays');
    expect(await server.call('GET', '/api/groups/finance')).toMatchObject({
      users: ['member@example.com'],
      space_roles: [{ space_name: 'team' }],
    });

    await visit('Users');
    await press('dev@', 'Reset password');
    await field('New password').fill(`other ${PASSWORD}`);
    await page.keyboard.press('Enter');
    await button('Done').click();
    await server.call('POST', '/api/accounts/grainyard/login', {
      email: 'dev@example.com',
      password: `other ${PASSWORD}`,
    });
    await sees('boss@example.com');

    for (let index = 10; index < 36; index++)
      await server.call('POST', '/api/accounts/users', { email: `user${index}@example.com` });
    await page.getByLabel('Search users').fill('user');
    await page.getByText('26 in all').waitFor();
    await button('Next').click();
    await page.waitForURL(/page=2/);
    await page.reload();
    await press('user35@', 'Delete');
    await submit();
    await page.getByText('user10@').waitFor();
  });

  test('allows a target, pings a webhook, and finds all of it in the audit log', async () => {
    const receiver = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    afterFile(() => void receiver.close());
    await once(receiver, 'listening');
    await visit('Settings');
    await visit('Allowed targets');
    await confirm('Edit', { 'Target 1': '127.0.0.1' });
    await sees('127.0.0.1');
    await page.goto(`${server.url()}/spaces/team/webhooks`);
    await confirm('Add webhook', {
      Name: 'chat',
      URL: `http://127.0.0.1:${(receiver.address() as AddressInfo).port}/`,
    });
    await press('chat', 'Edit');
    await field('Launched').uncheck();
    await expectAccessible(page);
    await submit();
    await sees(/^Deployed, /);
    await visit('Deliveries');
    await button('Send a ping').click();
    await button('Redeliver').click();
    await page.getByText('2 in all').waitFor();
    await sees('The receiver answered 200.');

    await page.goto(`${server.url()}/spaces/team/webhooks`);
    await button('Add notification').click();
    await field('Name').fill('alerts');
    await field('URL').fill(`http://127.0.0.1:${(receiver.address() as AddressInfo).port}/key`);
    await expectAccessible(page);
    await submit();
    await press('alerts', 'Edit');
    await field('Minutes of warning').fill('45');
    await submit();
    expect((await server.call('GET', '/api/spaces/team/subscriptions'))[1]).toMatchObject({
      target: { type: 'Slack' },
      end_threshold: 45,
    });

    await visit('Audit log');
    const saved = page.waitForEvent('download');
    await confirm('Export');
    expect(await readFile(await (await saved).path(), 'utf8')).toContain('"createWebhook"');
    await sees(/Entries are kept for ever/);
    await sees('Publish the blueprint app');
    await row('Give dev@example.com the role Space Developer').getByText('Accepted').waitFor();
    await row('Edit the parameter region').getByText('Refused').waitFor();
    await page.goto(`${server.url()}/account/audit?search=team`);
    await sees('Add the space team');
    expect(complaints.filter((text) => !/status of 4(12|22)/.test(text))).toEqual([]);
  });
});

test.each([
  ['removeUser', 'DELETE /api/accounts/users/a%40b.c', 'Delete the user a@b.c'],
  ['removeUser', 'DELETE /api/accounts/users/%zz', 'Delete the user %zz'],
  ['createToken', String.raw`POST /x title="a \" title=\"b"`, 'Create the token a " title="b'],
  ['createAccountCredential', 'POST /x name="{1}"', "Add the account's credential {1}"],
  ['recoverAccess', 'a@b.c', 'Recover the access of a@b.c'],
  ['grantRole', 'POST /x email="a@b.c" space_role="space_admin"', 'Give a@b.c the role Space Admin'],
  ['listUsers', 'GET /api/accounts/users', 'List users'],
])('the audit log words %s %s', (action, target, words) => {
  expect(describeRequest({ action, target })).toBe(words);
});
