import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { ansibleGrain, blueprint, playbook, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const SEED = Number(process.env.SEED ?? 1);
const PIECES = [
  '1.10',
  '007',
  'true',
  "it's",
  '"',
  '\\',
  '$HOME',
  '`id`',
  '{{ 7 * 7 }}',
  ' ',
  '\n',
  '\t',
  'ü😀',
  '%s',
];
const [TEXT, ITEM, VALUE, SECRET] = fc
  .sample(fc.shuffledSubarray(PIECES, { minLength: 8 }), { seed: SEED, numRuns: 4 })
  .map((pieces) => pieces.join(''));
const PEM = '-----BEGIN TEST KEY-----\nbm90IGEga2V5\nYXQgYWxs\n-----END TEST KEY-----\n';
const LOGIN = { email: 'dev@example.com', password: 'several unrelated words' };

const INPUTS = {
  emptied: { default: 'one\ntwo' },
  pasted: { default: 'x' },
  untouched: { default: 'first' },
  blank: { default: '-dev', 'allowed-values': ['', '-dev'] },
  needed: {},
  key: { sensitive: true },
  password: { sensitive: true, default: 'unseen' },
  count: { type: 'number', default: 3 },
  flag: { type: 'boolean', default: true },
  ports: { type: 'list', default: [443], 'allowed-values': [80, 443] },
  names: { type: 'list' },
  labels: { type: 'dict', default: { a: 'b' } },
  versions: { type: 'dict' },
  extras: { style: 'multi-select', default: '["b"]', 'allowed-values': ['a', 'b'] },
  region: { type: 'parameter', 'parameter-name': 'regions' },
  runner: { type: 'agent' },
  login: { type: 'credentials', default: 'cloud' },
};

describe('forms in a browser', () => {
  let server, folder;
  beforeAll(async () => {
    // Without isolation, so that the tests and the runs share files.
    server = await startTestServer({ isolation: 'off' });
    folder = await temporaryDirectory();
  });

  test(`the playbook gets what the form showed, once, and so does the curl line (seed ${SEED})`, async () => {
    const file = join(folder, 'received');
    const given = Object.fromEntries(Object.keys(INPUTS).map((name) => [name, `{{ .inputs.${name} }}`]));
    const app = (inputs: object) => ({
      'blueprints/app.yaml': blueprint({
        inputs,
        instructions: {
          text: '# Read me\n\n<script>alert(1)</script>\n\n[trap](javascript:alert(1)) ![far](https://example.com/a.png)',
        },
        grains: { app: ansibleGrain('app.yaml', { inputs: { given } }) },
      }),
    });
    const space = await server.createSpace({
      'app.yaml': playbook({ copy: { content: '{{ given | to_json }}', dest: file } }),
      ...app(INPUTS),
    });
    await server.call('POST', `${space.path}/settings/parameters`, { name: 'regions', value: '01, 02' });
    const { page, button, signInWith } = await openPage(
      `${server.url()}/spaces/${space.name}/catalog/assets/app`,
    );
    const field = (name: string) => page.getByLabel(name, { exact: true });
    await signInWith(server.token);

    await field('emptied').fill('');
    await field('pasted').fill(`${TEXT}\nmore`);
    await field('blank').selectOption('(blank)');
    await button('Send empty: needed').click();
    await field('password').fill(SECRET);
    await field('count').fill('1.10');
    await field('flag').selectOption('false');
    await field('ports').getByLabel('80').check();
    await field('names').getByText('Add item').click();
    await page.keyboard.type('08');
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await page.keyboard.insertText(ITEM);
    await field('labels').getByLabel('Remove item 1').click();
    await field('versions').getByText('Add item').click();
    await page.keyboard.type('app');
    await field('versions').getByLabel('Value 1').fill('1.10');
    await page.keyboard.press('Enter');
    await field('versions').getByLabel('Name 2').fill('odd');
    await field('versions').getByLabel('Value 2').fill(VALUE);
    await field('extras').getByLabel('a').check();
    await field('region').selectOption('02');

    await field('key').fill('typed');
    await field('key').fill('');
    await button('Launch').click();
    await page.getByText('This needs a value.').waitFor();
    await page.keyboard.insertText(PEM);
    await page.keyboard.type('#');

    await space.repository.commit(app({ ...INPUTS, untouched: { default: 'second' } }));
    await server.call('POST', `${space.path}/repositories/assets/update`);
    await page.evaluate('new BroadcastChannel("grainyard.changes").postMessage("changed")');
    await button('Use the newer commit').waitFor();
    const instructions = page.getByRole('region', { name: 'Instructions' });
    await instructions.getByText('<script>alert(1)</script>').waitFor();
    expect(await instructions.locator('a, img').allTextContents()).toEqual(['far']);
    await expectAccessible(page);
    const curl = await page.getByRole('region', { name: 'From a script' }).locator('pre').textContent();

    await page.route('**/environments', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button('Launch').click();
    await page.getByText('The server cannot be reached.').waitFor();
    await button('Launch').click();
    await page.getByRole('status', { name: 'Status' }).getByText('Active', { exact: true }).waitFor();
    expect(await server.call('GET', `${space.path}/environments`)).toHaveLength(1);
    const shown = {
      ...{ emptied: '', pasted: `${TEXT}\nmore`, untouched: 'first', blank: '', needed: '' },
      ...{
        key: `${PEM}#`,
        password: SECRET,
        count: '1.10',
        flag: false,
        ports: [443, 80],
        names: ['08', ITEM],
      },
      ...{ labels: {}, versions: { app: '1.10', odd: VALUE }, extras: '["b","a"]', region: '02' },
      ...{ runner: 'default', login: 'cloud' },
    };
    expect(JSON.parse(await readFile(file, 'utf8'))).toEqual(shown);

    await writeFile(file, '');
    const env = { GRAINYARD_TOKEN: server.token, INPUT_KEY: shown.key, INPUT_PASSWORD: SECRET };
    const { stdout } = await execa('sh', ['-c', curl], { env });
    await server.environmentAt(space.path, JSON.parse(stdout).id).settled();
    expect(JSON.parse(await readFile(file, 'utf8'))).toEqual(shown);
  });

  test('ten open tabs keep updating', async () => {
    const go = join(folder, 'go');
    const command = `echo waiting; until [ -e '${go}' ]; do sleep 0.1; done; echo finished`;
    const space = await server.createSpace({
      'blueprints/app.yaml': blueprint({ grains: { app: shellGrain(command) } }),
    });
    const url = server.url() + (await space.launch('app')).path.replace('/api', '');
    const { page, signInWith } = await openPage(url);
    await signInWith(server.token);
    const tabs = [page, ...(await Promise.all(Array.from({ length: 9 }, () => page.context().newPage())))];
    const logged = (text: string) =>
      Promise.all(tabs.map((tab) => tab.getByLabel('Log lines').getByText(text, { exact: true }).waitFor()));
    await Promise.all(tabs.slice(1).map((tab) => tab.goto(url)));
    await logged('waiting');
    await writeFile(go, '');
    await logged('finished');
    for (const tab of tabs) await tab.getByRole('status', { name: 'Status' }).getByText('Active').waitFor();
    await page.context().close();
  });

  test('a dialog outlasts an expired login and being closed, and a sign-out outlasts being offline', async () => {
    const space = await server.createSpace();
    await server.call('POST', '/api/accounts/users', LOGIN);
    await server.call('POST', `${space.path}/users`, { email: LOGIN.email, space_role: 'Space Admin' });
    await server.call('POST', `${space.path}/settings/parameters`, { name: 'taken', value: 'x' });
    const { page, button } = await openPage(`${server.url()}/spaces/${space.name}/parameters`);
    const asUser = async () => ({
      authorization: `Bearer ${await page.evaluate<string>('localStorage.getItem("grainyard.token")')}`,
    });
    async function logIn() {
      await page.getByLabel('Email').fill(LOGIN.email);
      await page.getByLabel('Password').fill(LOGIN.password);
      await button('Sign in').click();
    }
    await logIn();
    await button('Add parameter').click();
    await page.getByLabel('Name').fill('taken');
    await server.request('POST', '/api/accounts/logout', undefined, await asUser());
    await page.keyboard.press('Enter');
    await page.getByText('Your login has expired').waitFor();
    await expectAccessible(page);
    await logIn();
    await page.getByText('Your login has expired').waitFor({ state: 'detached' });
    expect(await page.getByLabel('Name').inputValue()).toBe('taken');

    await page.route(
      (url) => url.pathname.endsWith('/settings/parameters'),
      async (route) => {
        if (route.request().method() === 'POST') await button('Close').click();
        await route.continue();
      },
    );
    await button('Add').click();
    await page.getByRole('region', { name: 'New parameter' }).getByText('choose Edit').waitFor();

    const headers = await asUser();
    await page.context().setOffline(true);
    await button('Account').click();
    await button('Sign out').click();
    await page.getByText('that login is still valid').waitFor();
    await page.context().setOffline(false);
    await page.getByText('that login is still valid').waitFor({ state: 'detached' });
    expect((await server.request('GET', '/api/accounts/me', undefined, headers)).status).toBe(401);
    expect(page.url()).toBe(`${server.url()}/login`);
  });
});
