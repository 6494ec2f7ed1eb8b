import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';
import { openDatabase } from '../../src/db/database.ts';
import { SEALED_COLUMNS } from '../../src/server/keys/columns.ts';
import { rotateKeys } from '../../src/server/keys/rotate.ts';
import { startServer } from '../../src/server/server.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { terraform } from '../support/tools.ts';

const listed = SEALED_COLUMNS.map(({ table, column }) => `${table}.${column}`).sort();

test('rotation covers every column that the schema calls sealed', async () => {
  const models = (await readFile('prisma/schema.prisma', 'utf8')).split(/^model /m);
  const sealed = models.flatMap((model) =>
    [...model.matchAll(/\/\/\/ Sealed.*\n(?: *\/\/\/.*\n)* *(\w+)(?:.*@map\("(\w+)"\))?/g)].map(
      ([, field, column = field]) => `${/@@map\("(\w+)"\)/.exec(model)![1]}.${column}`,
    ),
  );
  expect(sealed.sort()).toEqual(listed);
});

/** By their content, so that it also finds a column whose comment does not say so. */
async function columnsSealedWith({ sql }: TestServer, key: string) {
  const columns = await sql(
    `SELECT table_name AS t, column_name AS c FROM information_schema.columns WHERE table_schema = 'public'`,
  );
  const tests = columns.map(
    ({ t, c }) =>
      `SELECT '${t}.${c}' AS name FROM "${t}" WHERE "${c}"::text LIKE '%${createKeyring(key).id}:%'`,
  );
  return (await sql(tests.join(' UNION '))).map(({ name }) => name).sort();
}

test('a key is replaced under a running server, and nothing is lost', async () => {
  const { kind, bin } = terraform;
  const server = await startTestServer({
    env: { ...process.env, PATH: [bin, process.env.PATH].join(delimiter) },
  });
  const [old, next] = [server.options.secretKey, randomBytes(32).toString('hex')];
  const space = await server.createSpace({
    'module/main.tf': 'resource "terraform_data" "thing" {}',
    'blueprints/plan.yaml': blueprint({
      grains: { vm: { kind, spec: { source: { path: 'module' }, 'auto-approve': false } } },
    }),
    'blueprints/app.yaml': blueprint({
      grains: {
        app: shellGrain('true', {
          authentication: ['login'],
          destroy: 'echo {{ .params.word }} ${#LOGIN}',
        }),
      },
      outputs: { word: { value: '{{ .params.word }}' } },
    }),
  });
  const post = (path: string, body: object) => server.call('POST', space.path + path, body);
  await post('/settings/parameters', { name: 'word', value: 'kept' });
  await post('/settings/credentialstore', {
    name: 'login',
    cloud_type: 'generic',
    credential_data: { env: { LOGIN: 'hunter22' } },
  });
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  const webhook = { name: 'own', target: { web_hook: server.url() } };
  await server.request('POST', `${space.path}/subscriptions`, webhook, { 'idempotency-key': 'once' });
  await post('/repositories', {
    repository_name: 'private',
    repository_url: `${server.url()}/none.git`,
    access_token: 'a-token',
  });
  const launch = () =>
    server.request(
      'POST',
      `${space.path}/environments`,
      { blueprint_name: 'app' },
      { 'idempotency-key': 'once' },
    );
  const app = server.environmentAt(space.path, (await launch()).body.id);
  const planned = await space.launch('plan');
  const approvals = async () => (await server.call('GET', `${planned.path}/approvals`)).approvals;
  await expect.poll(approvals).toHaveLength(1);
  await app.settled();

  const db = openDatabase(server.options.databaseUrl, pino({ level: 'silent' }));
  onTestFinished(() => db.close());
  const rotate = () => rotateKeys({ db, keyring: createKeyring(next, [old]) });
  const refusal = (code: string) => ({ problems: [{ code }] });
  const startAnother = (secretKey: string, ...otherSecretKeys: string[]) =>
    startServer({ ...server.options, secretKey, otherSecretKeys });
  await expect(startAnother(next, old)).rejects.toMatchObject(refusal('secret_key_not_shared'));

  // With no agent, the approved plan's run stays queued.
  await server.restart({ otherSecretKeys: [next], concurrency: 0 });
  await server.call('POST', `${planned.path}/approvals/${(await approvals())[0].id}`, {
    decision: 'approve',
  });
  const state = createKeyring(old).seal('state', '{}');
  await db.prisma.state.create({ data: { runId: (await app.runs())[0].id, recovery: false, data: state } });
  await db.prisma.grain.updateMany({ data: { deployment: createKeyring(old).seal('deployment', {}) } });
  // What exists only for a moment, or for rare values.
  const sealed = (purpose: string) => createKeyring(old).seal(purpose, {});
  await db.prisma.event.updateMany({ data: { outputs: sealed('outputs') } });
  await db.prisma.operationStep.updateMany({
    where: { status: 'succeeded' },
    data: { result: sealed('result'), scope: sealed('scope'), findings: sealed('findings') },
  });
  await db.prisma.grain.updateMany({ data: { resources: createKeyring(old).seal('resources', []) } });
  await db.prisma.operation.updateMany({
    where: { status: 'succeeded' },
    data: {
      request: sealed('request'),
      parameters: sealed('parameters'),
      requestDigest: sealed('requestDigest'),
    },
  });
  await post('/repositories/assets/webhook', {});
  await db.prisma.revision.updateMany({ data: { references: sealed('references') } });
  await db.prisma.pin.updateMany({ data: { secretOrigin: sealed('origin') } });
  const rights = { seesSecrets: false, seesGrainOutputs: false };
  await db.prisma.workflowRun.create({
    data: {
      ...rights,
      environmentId: app.id,
      scope: 'env',
      trigger: 'manual',
      timeoutMinutes: 5,
      bound: sealed('bound'),
    },
  });
  await db.prisma.largeValue.create({ data: { environmentId: app.id, id: 'a', data: sealed('largeValue') } });
  await db.prisma.attachment.create({
    data: { environmentId: app.id, workflow: 'a/b', settings: sealed('attachment') },
  });
  await db.prisma.inputSource.create({
    data: { name: 'a', details: sealed('inputSource'), allSpaces: true },
  });
  await server.call('POST', `${space.path}/uploads`, { files: [{ name: 'a', content: 'YQ==' }] });
  await db.prisma.ssoSettings.create({
    data: {
      issuer: '',
      clientId: '',
      clientSecret: sealed('clientSecret'),
      groupsClaim: '',
      allowPasswords: true,
      isProven: false,
    },
  });
  // The scheduler removes the watch of a live environment whose space has no workflows.
  const ended = await space.launch('app');
  await server.call('DELETE', `${ended.path}/release`);
  await db.prisma.watch.create({
    data: { environmentId: ended.id, stamp: '', labels: [], version: 0, noticed: sealed('noticed') },
  });
  expect(await columnsSealedWith(server, old)).toEqual(listed);
  await expect(rotate()).rejects.toMatchObject(refusal('secret_key_in_use'));

  // A damaged value stops it halfway, as a crash would.
  await server.restart({ secretKey: next, otherSecretKeys: [old] });
  await db.prisma.state.updateMany({ data: { data: `${state.slice(0, 9)}AAAA${state.slice(9)}` } });
  await expect(rotate()).rejects.toMatchObject(refusal('value_unreadable'));
  await expect(startAnother(next)).rejects.toMatchObject(refusal('wrong_secret_key'));
  expect(await app.outputs()).toEqual({ word: 'kept' });
  await db.prisma.state.updateMany({ data: { data: state } });

  // It passes over a row that is being written, and comes back to it.
  const writer = new pg.Client(server.options.databaseUrl);
  await writer.connect();
  await writer.query('BEGIN; UPDATE states SET saved_at = now()');
  const rotating = rotate();
  await writer.query('SELECT pg_sleep(0.2); COMMIT').finally(() => writer.end());
  await rotating;
  expect(await columnsSealedWith(server, old)).toEqual([]);
  expect(await rotate()).toBe(0);

  await server.restart({ otherSecretKeys: [], concurrency: 2 });
  await expect(startAnother(old)).rejects.toMatchObject(refusal('wrong_secret_key'));
  expect((await launch()).body.id).toBe(app.id);
  expect((await planned.settled()).computed_status).toBe('Active');
  expect((await app.end()).computed_status).toBe('Ended');
  expect(await app.log('app')).toContain('kept 8');
});
