import { expect, test } from 'vitest';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const server = await startTestServer();
const space = await server.createSpace({
  'blueprints/app.yaml': blueprint({
    inputs: { size: { default: 'small', description: 'How large it is' } },
    grains: {
      web: {
        ...shellGrain('true'),
        approvals: { name: 'go', channels: [{ type: 'user', users: 'viewer@example.com' }] },
      },
    },
  }),
});
await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
const home = `${server.url()}/spaces/${space.name}`;

test('an admin makes a service account and its limited token, and a Space Viewer is offered no change', async () => {
  const { page, button, confirm, signInWith, complaints } = await openPage(`${home}/service-accounts`);
  await signInWith(server.token);
  await confirm('Add service account', { Name: 'ci' });
  await page.getByText('.service.invalid').waitFor();
  await button('Create token').click();
  await page.getByLabel('Title').fill('previews');
  await page.getByLabel('Limit it').check();
  await page.getByLabel('Pipeline', { exact: true }).fill('pull-requests');
  await expectAccessible(page);
  await button('Create').click();
  const token = (await page.getByText(/^gy_/).textContent())!;
  expect(await connectTo(server.url, token).call('GET', '/api/accounts/me')).toMatchObject({
    email: `ci@${space.name}.service.invalid`,
    token_kind: 'limited',
  });

  // Being the owner and an approver gives a viewer no button.
  const viewer = await addUser(server, { [space.name]: 'Space Viewer' }, { email: 'viewer@example.com' });
  const environment = await space.launch('app', {}, { owner_email: viewer.email, duration: 'PT1H' });
  await environment.settled();
  await page.evaluate('localStorage.clear()');
  await page.goto(`${home}/catalog/assets/app`);
  const changing = page.getByRole('button', {
    name: /^(Launch|Approve|Deny|End|Extend|Update|Share|Cancel|Edit|Protect)/,
  });
  await signInWith(viewer.token);
  await page.getByText('How large it is').waitFor();
  expect(await changing.count()).toBe(0);
  await page.goto(`${home}/environments/${environment.id}/details`);
  await page.getByText('waits for the approval').waitFor();
  expect(await changing.count()).toBe(0);
  expect(complaints).toEqual([]);
});
