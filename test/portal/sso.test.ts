import { expect, test } from 'vitest';
import { startServerWithProvider } from '../support/identity-provider.ts';
import { spawnGrainyard } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

test("a new user has their group's role until they leave it, and a false answer signs nobody in", async () => {
  const { server, provider } = await startServerWithProvider();
  const { issuer, client_id, client_secret } = provider.settings;
  const claims = { email: 'dev@example.com', email_verified: true };
  provider.accounts.dev = { ...claims, groups: ['engineering'] };

  const admin = await openPage(`${server.url()}/account/sso`);
  await admin.signInWith(server.token);
  await admin.confirm('Set up', { Issuer: issuer, 'Client ID': client_id, 'Client secret': client_secret });
  await admin.page.getByText('Passwords can be turned off once').waitFor();
  await expectAccessible(admin.page);
  await server.call('POST', '/api/groups', {
    group_name: 'developers',
    idp_identifier: 'engineering',
    space_roles: [{ space_name: 'default', space_role: 'Space Developer' }],
  });
  expect(admin.complaints).toEqual([]);

  const deepLink = `${server.url()}/spaces/default/members`;
  const { page, button } = await openPage(deepLink);
  const answers: string[] = [];
  page.on('request', (request) => request.url().includes('/login/sso?') && answers.push(request.url()));
  const storedToken = () => page.evaluate('localStorage.getItem("grainyard.token")');
  /** Leaves the browser at the provider's login page. */
  async function start() {
    await page.context().clearCookies();
    await page.goto(deepLink);
    await button('Continue with single sign-on').click();
    await page.getByLabel('Account', { exact: true }).fill('dev');
  }
  async function expectRefusal(reason: RegExp) {
    await page.getByText(reason).waitFor();
    expect(await storedToken()).toBeNull();
  }

  await start();
  await page.keyboard.press('Enter');
  await page.getByRole('row', { name: 'dev@example.com Space Developer The group developers' }).waitFor();
  expect(page.url()).toBe(deepLink);

  const env = { GRAINYARD_URL: server.url(), GRAINYARD_DATA_DIR: await temporaryDirectory() };
  const login = spawnGrainyard(['login', '--no-browser'], env);
  let printed = '';
  login.stderr.on('data', (text) => (printed += String(text)));
  await page.goto(`${server.url()}/login/terminal`);
  await expect.poll(() => printed).toMatch(/(\w{4}-){3}\w{4}/);
  await page.getByLabel('Code').fill(/(\w{4}-){3}\w{4}/.exec(printed)![0]);
  await expectAccessible(page);
  await button('Log in the terminal').click();
  expect((await login).stdout).toContain('as dev@example.com');

  provider.accounts.dev = { ...claims, groups: [] };
  await page.evaluate('localStorage.clear()');
  await page.goto(`${server.url()}/login/sso`);
  await button('Sign out').waitFor();
  expect(await server.call('GET', '/api/spaces/default/users')).toEqual([]);
  await button('Sign out').click();
  await button('Continue with single sign-on').waitFor();
  await expectAccessible(page);

  const used = new URL(answers[0]);
  await page.goto(used.href);
  await expectRefusal(/was not started in this tab/);
  // The used code again, now with the state of a sign-in that this tab did start.
  const asked = page.waitForRequest(`${issuer}/auth?*`);
  await start();
  used.searchParams.set('state', new URL((await asked).url()).searchParams.get('state')!);
  await page.goto(used.href);
  await expectRefusal(/invalid_grant/);

  // A fresh code, but that of a sign-in that someone else started.
  const { url } = await server.call('POST', '/api/accounts/sso/start');
  await start();
  await page.goto(`${server.url()}/login/sso${await provider.authorize(url, 'dev')}`);
  await expectRefusal(/unexpected "state"/);

  provider.swapNextToken({ issuer: `${issuer}/other` });
  await start();
  await page.keyboard.press('Enter');
  await expectRefusal(/unexpected JWT "iss"/);
  await expectAccessible(page);
});
