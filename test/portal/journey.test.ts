import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ansibleGrain, blueprint, nestedGrain, playbook, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const HTML = '<img src=x onerror=alert(1)>';
const SECRET = 'open-sesame-42';
const LOGIN = { email: 'member@example.com', password: 'several unrelated words' };

describe('in a browser', () => {
  let server, space, folder;
  beforeAll(async () => {
    // Without isolation, so that the tests can steer the runs with files.
    server = await startTestServer({ isolation: 'off' });
    folder = await temporaryDirectory();
    space = await server.createSpace({
      'web.yaml': playbook({ name: HTML, command: join(folder, 'serve') }),
      'blueprints/store.yaml': blueprint({ grains: { disk: shellGrain('true') } }),
      'blueprints/broken.yaml': blueprint({ grains: { a: { kind: 'ansibel' } } }),
      'blueprints/shop.yaml': blueprint({
        description: HTML,
        inputs: {
          password: { sensitive: true },
          region: { type: 'parameter', 'parameter-name': 'regions', default: 'north' },
          extras: { style: 'multi-select', 'allowed-values': ['a', 'b'], default: '["a"]' },
          ports: { type: 'list', default: ['80'] },
          host: { default: 'shop', pattern: '^[a-z]+$', 'validation-description': 'Letters only.' },
        },
        outputs: {
          site: { value: 'https://shop.example.com/', kind: 'link' },
          trap: { value: 'javascript:alert(1)', kind: 'link' },
          markup: { value: HTML },
          key: { value: '{{ .inputs.password }}' },
        },
        grains: {
          data: nestedGrain('store'),
          web: ansibleGrain('web.yaml', {}, 'data'),
          dns: {
            ...shellGrain('true', { dependsOn: 'web' }),
            approvals: [{ name: 'go', channels: [{ type: 'user', users: [LOGIN.email] }] }],
          },
        },
      }),
      'blueprints/loud.yaml': blueprint({
        grains: {
          loud: shellGrain(
            `seq 100000; until [ -e '${folder}/more' ]; do sleep 0.1; done; printf '\\033[31m%s\\n' red; sleep 600`,
          ),
        },
      }),
    });
    await server.call('POST', `${space.path}/settings/parameters`, {
      name: 'regions',
      value: 'north, south',
    });
    await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'shop' });
    await server.call('POST', '/api/accounts/users', LOGIN);
    await server.call('POST', `${space.path}/users`, { email: LOGIN.email, space_role: 'Space Member' });
  });

  test('a member launches, reads a hint, retries, approves, reveals an output, extends and ends', async () => {
    const { page, button, confirm, complaints } = await openPage(server.url());
    const status = (text: string) =>
      page.getByRole('status', { name: 'Status' }).getByText(text, { exact: true }).waitFor();
    const node = (path: string) => page.locator(`[data-path="${path}"]`);
    await page.getByLabel('Email').fill(LOGIN.email);
    await page.getByLabel('Password').fill(LOGIN.password);
    await expectAccessible(page);
    await button('Sign in').click();

    await page.getByText(HTML).waitFor();
    expect(await page.getByRole('navigation').getByRole('link').allTextContents()).toEqual([
      'Catalog',
      'Environments',
      'Workflows',
      'Changes',
      'Agents',
      'Tokens',
    ]);
    await page.getByLabel('Search blueprints').fill('nothing');
    await page.getByText('No blueprint matches').waitFor();
    await page.getByLabel('Search blueprints').fill('SHO');
    await expectAccessible(page);
    await page.getByRole('link', { name: 'shop' }).click();

    await page.getByLabel('password', { exact: true }).fill(SECRET);
    await page.getByLabel('Name', { exact: true }).fill(HTML);
    await page.getByLabel('Duration').selectOption('PT1H');
    await page.getByLabel('region').selectOption('south');
    await page.getByRole('checkbox', { name: 'b' }).check();
    await button('Add item').click();
    await page.keyboard.type('443');
    await page.getByRole('region', { name: 'Plan' }).getByText('needs approval').waitFor();
    const curl = await page.getByRole('region', { name: 'From a script' }).textContent();
    expect(curl).toContain('$INPUT_PASSWORD');
    expect(curl).not.toContain(SECRET);
    await expectAccessible(page);
    await button('Launch').click();

    await status('Active with error');
    expect(await page.getByRole('heading', { level: 1 }).textContent()).toBe(HTML);
    expect(await page.getByRole('region', { name: 'Inputs' }).locator('dd > span').allTextContents()).toEqual(
      ['******', 'south', '["a","b"]', '["80","443"]', 'shop'],
    );
    expect(await page.getByText('Hint:').first().locator('..').textContent()).toContain(
      join(folder, 'serve'),
    );
    expect(await node('data/disk').textContent()).toContain('Deployed');
    expect(await node('dns').textContent()).toContain('Blocked');
    await page.getByLabel('Log lines').getByText(`TASK [${HTML}]`).waitFor();
    await expectAccessible(page);
    await button('Tasks').click();
    expect(await page.getByRole('row', { name: HTML }).textContent()).toMatch(
      /Failed.*localhost.*Control node/,
    );
    await button('Changed').click();
    await page.getByText('No task matches').waitFor();
    await node('web').press('ArrowRight');
    await page.getByText('Blocked until web can deploy.').waitFor();

    await writeFile(join(folder, 'serve'), '#!/bin/sh\n', { mode: 0o755 });
    await confirm('Retry');
    await status('Awaiting');
    await confirm('Approve', { Comment: 'Go ahead' });
    await status('Active');
    await page
      .getByRole('region', { name: 'Decisions' })
      .getByText(new RegExp(`${LOGIN.email}, .*\\d`))
      .waitFor();
    await page.getByText('Go ahead').waitFor();
    await node('dns').getByText('Deployed').waitFor();

    const outputs = page.getByRole('region', { name: 'Outputs' });
    await outputs.getByText('javascript:alert(1)').waitFor();
    await outputs.getByText(HTML).waitFor();
    expect(await outputs.getByRole('link').getAttribute('href')).toBe('https://shop.example.com/');
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.content()).not.toContain(SECRET);
    await button('Reveal').click();
    await outputs.getByText(SECRET).waitFor();
    await page.emulateMedia({ colorScheme: 'dark' });
    await expectAccessible(page);

    await confirm('Extend');
    await page.getByText(/in 1 h 5\d min/).waitFor();
    await confirm('End');
    await status('Ended');
    await page.getByRole('link', { name: 'Environments' }).click();
    await button('Ended').click();
    await page.getByRole('link', { name: HTML }).waitFor();
    await expectAccessible(page);
    expect(complaints).toEqual([]);
  });

  test('a deep link outlasts the sign-in, and a log of 100,000 lines is followed with few of them drawn', async () => {
    const { id } = await space.launch('loud');
    const { page, button, confirm, signInWith, complaints } = await openPage(
      `${server.url()}/spaces/${space.name}/environments/${id}`,
    );
    await signInWith(server.token);
    const log = page.getByLabel('Log lines');
    await log.getByText('100000', { exact: true }).waitFor();
    expect(await log.locator('.log-line').count()).toBeLessThan(100);

    await log.press('Home');
    await log.getByText('1', { exact: true }).waitFor();
    await writeFile(join(folder, 'more'), '');
    await button('Follow').click();
    expect(await log.getByText('red', { exact: true }).getAttribute('class')).toBe('ansi-red');
    await page.getByLabel('Filter lines').fill('31m');
    await log.getByText('No line matches.').waitFor();
    await page.getByLabel('Filter lines').fill('54321');
    await log.getByText('54321', { exact: true }).waitFor();

    await confirm('Cancel run');
    await page.locator('[data-path="loud"]').getByText('Cancelled').waitFor();
    await page.setViewportSize({ width: 360, height: 700 });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
    expect(complaints).toEqual([]);
  });

  test('an environment is updated after a review, repaired, acted on and rolled back', async () => {
    const file = join(folder, 'page');
    const actions = {
      backup: {
        commands: [{ command: 'export KEPT=$keep', outputs: ['KEPT'] }],
        parameters: { keep: { type: 'number', default: 7 } },
      },
    };
    const site = (inputs: object, grains: object) => ({
      'blueprints/site.yaml': blueprint({
        inputs: { password: { sensitive: true }, text: { default: 'hello' }, ...inputs },
        grains: {
          web: ansibleGrain('page.yaml', { inputs: { text: '{{ .inputs.text }} {{ .inputs.password }}' } }),
          ...grains,
        },
      }),
    });
    const own = await server.createSpace({
      'page.yaml': playbook({ name: HTML, copy: { content: '{{ text }}\n', dest: file } }),
      ...site({}, { old: shellGrain('true'), disk: shellGrain('echo formatted', { actions }) }),
    });
    const environment = await own.launch('site', { password: SECRET });
    const { page, button, confirm, signInWith, complaints } = await openPage(
      server.url() + environment.path.replace('/api', ''),
    );
    const dialog = page.getByRole('dialog');
    const visit = (name: string) => page.getByRole('link', { name, exact: true }).click();
    const active = () => page.getByRole('status', { name: 'Status' }).getByText('Active').waitFor();
    const node = (path: string) => page.locator(`[data-path="${path}"]`);
    await signInWith(server.token);
    await active();

    const volume = { ...shellGrain('echo formatted', { actions }), 'moved-from': 'disk' };
    await own.repository.commit(site({ port: { type: 'number' } }, { volume, dns: shellGrain('true') }));
    await button('Update').click();
    await button('latest').click();
    await dialog.getByLabel('port', { exact: true }).fill('80');
    await dialog.getByLabel('text', { exact: true }).fill('bye');
    await dialog.getByLabel('Comment').fill('Release 2');
    await button('Preview').click();
    await dialog.getByLabel('Allow it to destroy old').check();
    await expectAccessible(page);
    const sent = page.waitForRequest(
      (request) => request.method() === 'POST' && request.url().endsWith('/operations'),
    );
    await button('Preview').click();
    expect((await sent).postDataJSON().inputs).toEqual({ text: 'bye', port: '80' });
    await dialog.getByText('+bye ******').waitFor();
    await page.keyboard.press('Escape');
    await dialog.getByText("holds up the environment's other operations").waitFor();
    await expectAccessible(page);
    await button('Decide later').click();

    await page.reload();
    await page.getByRole('region', { name: 'Review the update' }).getByText('+bye ******').waitFor();
    await button('Apply').click();
    expect(await page.getByLabel('Destroy old').evaluate((box) => box.matches(':user-invalid'))).toBe(true);
    expect(await readFile(file, 'utf8')).toBe(`hello ${SECRET}\n`);
    await page.getByLabel('Destroy old').check();
    await button('Apply').click();
    await node('dns').getByText('Deployed').waitFor();
    await active();
    expect([await node('old').count(), await readFile(file, 'utf8')]).toEqual([0, `bye ${SECRET}\n`]);
    await node('volume').click();
    await page.getByLabel('Log lines').getByText('formatted').waitFor();

    await writeFile(file, 'edited');
    await visit('Drift');
    await button('Check now').click();
    await page.getByRole('group').filter({ hasText: 'localhost' }).getByText(HTML).waitFor();
    await expectAccessible(page);
    await visit('Overview');
    await node('web').getByText('Drifted').waitFor();
    await visit('See the findings');
    await confirm('Reconcile');
    await button('Reconcile').waitFor({ state: 'detached' });
    await environment.settled();
    expect(await readFile(file, 'utf8')).toBe(`bye ${SECRET}\n`);

    await visit('Actions');
    await confirm('Run backup on volume', { keep: '14' });
    await page.getByRole('region', { name: 'Outputs' }).getByText('14', { exact: true }).waitFor();
    await page.emulateMedia({ colorScheme: 'dark' });
    await expectAccessible(page);

    await confirm('Protect');
    await visit('History');
    await page.getByText('Release 2').waitFor();
    await expectAccessible(page);
    await button('Roll back to 1').click();
    await button('Preview').click();
    await dialog.getByText('chooses Unprotect').waitFor();
    await button('Close').click();
    await confirm('Unprotect');
    await button('Roll back to 1').click();
    await button('Preview').click();
    await dialog.getByLabel('Allow it to destroy dns').check();
    await button('Preview').click();
    await button('Discard').click();
    await page.getByRole('listitem').filter({ hasText: 'Rollback' }).getByText('Cancelled').waitFor();
    expect(await page.getByRole('button', { name: 'Roll back' }).allTextContents()).toEqual([
      ' Roll back to 1',
    ]);

    await visit('Changes by host');
    await page.getByRole('link', { name: HTML }).nth(2).waitFor();
    await expectAccessible(page);
    await page.getByLabel('Host or resource').fill('elsewhere');
    await button('Filter').click();
    await page.waitForURL(/elsewhere/);
    await page.reload();
    await page.getByText('No change matches').waitFor();
    expect(await page.getByLabel('Environment').inputValue()).toBe(environment.id);
    expect(complaints.filter((text) => !text.includes('status of 409'))).toEqual([]);
  });

  test('an admin publishes, changes settings, and is told what is wrong with an input', async () => {
    const { page, button, confirm, signInWith, complaints } = await openPage(
      `${server.url()}/spaces/${space.name}/blueprints`,
    );
    const visit = (name: string) => page.getByRole('link', { name, exact: true }).click();
    await signInWith(server.token);
    await page.getByText(/ansibel/).waitFor();
    await button('Publish store').click();
    await button('Unpublish store').waitFor();
    await expectAccessible(page);

    await visit('Repositories');
    await confirm('Create webhook');
    const secret = () => page.getByText(/^[0-9a-f]{64}$/).textContent();
    const first = await secret();
    await confirm('Replace secret');
    await expect.poll(secret).not.toBe(first);
    const url = await page.getByText(/\/push$/).textContent();
    const push = async (token: string) =>
      (await fetch(url, { method: 'POST', headers: { 'x-gitlab-token': token }, body: '{}' })).ok;
    expect([await push(first), await push(await secret())]).toEqual([false, true]);

    await visit('Parameters');
    await confirm('Edit', { Value: 'north, east' });
    await page.getByRole('cell', { name: 'north, east' }).waitFor();
    await visit('Credentials');
    await button('Add credential').click();
    await page.getByLabel('Name', { exact: true }).fill('git');
    await page.getByLabel('Type').selectOption('sourceControl');
    await expectAccessible(page);
    await page.getByLabel('Access token').fill(SECRET);
    await button('Add').click();
    await confirm('Edit', { 'Access token': 'another' });
    await confirm('Delete');
    await page.getByText('No credentials yet').waitFor();
    await visit('Tokens');
    await button('Create token').click();
    await page.getByLabel('Title').fill('ci');
    await button('Create').dblclick();
    await page.getByText(/^gy_/).waitFor();
    await button('Done').click();
    await confirm('Revoke');
    await page.getByText('No tokens yet').waitFor();
    await visit('Agents');
    await page.getByRole('region', { name: 'default' }).getByText('Active').waitFor();
    expect(complaints).toEqual([]);

    await visit('Catalog');
    await visit('shop');
    await page.getByLabel('host', { exact: true }).fill('No!');
    await page.getByText('Letters only.').first().waitFor();
    expect(await page.getByLabel('host', { exact: true }).getAttribute('aria-invalid')).toBe('true');
    await page.getByLabel('Account', { exact: true }).click();
    await button('Sign out').click();
    await signInWith('wrong');
    await page.getByRole('alert').waitFor();
  });
});
