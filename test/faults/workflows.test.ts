import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { createTestDatabase, query } from '../support/database.ts';
import { bannerOf, spawnGrainyard, startServerProcess } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';

const play = (raw: string) => stringify([{ hosts: 'all', gather_facts: false, tasks: [{ raw }] }]);

test('a cron, an event and a person each run a workflow once on real hosts, through kill -9 of a server', async () => {
  const url = await createTestDatabase();
  const shared = { DATABASE_URL: url, GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex') };
  const startOne = async () =>
    startServerProcess({
      ...shared,
      GRAINYARD_CONCURRENCY: '0',
      GRAINYARD_DATA_DIR: await temporaryDirectory(),
    });
  const key = await makeKey();
  const [doomed, survivor, web, db] = await Promise.all([
    startOne(),
    startOne(),
    startSshd('web', key),
    startSshd('db', key),
  ]);
  await bannerOf(
    spawnGrainyard(['agent', '--name', 'default'], {
      ...shared,
      GRAINYARD_DATA_DIR: await temporaryDirectory(),
    }),
  );

  const workflow = (trigger: object, more = {}) =>
    blueprint({
      workflow: { scope: 'env', triggers: [trigger], ...more },
      grains: {
        job: ansibleGrain('mark.yml', { 'environment-hosts': true, inputs: { word: '{{ blueprintName }}' } }),
      },
    });
  const workflows = {
    timed: workflow({ type: 'cron', cron: '0 0 29 2 *' }),
    each: workflow(
      { type: 'event', event: ['Environment Extended'] },
      { scope: 'env_resource', 'resource-types': 'ansible_host' },
    ),
    asked: workflow({ type: 'manual' }),
  };
  const inventory = { all: { hosts: { web: web.vars, db: db.vars } } };
  const space = await survivor.createSpace({
    'site.yml': play('true'),
    'mark.yml': play('echo {{ word }} >>marks'),
    'blueprints/app.yaml': blueprint({
      grains: { site: ansibleGrain('site.yml', { authentication: ['login'], 'inventory-file': inventory }) },
    }),
    ...Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`blueprints/${name}.yaml`, text])),
  });
  const credential_data = { username: 'deploy', private_key: key.privateKey };
  await survivor.call('POST', `${space.path}/settings/credentialstore`, {
    name: 'login',
    cloud_type: 'ssh',
    credential_data,
  });
  for (const blueprint_name of Object.keys(workflows))
    await survivor.call('PUT', `${space.path}/catalog/launch_allowed`, {
      blueprint_name,
      launch_allowed: true,
    });
  const app = await space.launch('app', {}, { duration: 'PT1H' });
  expect((await app.settled()).computed_status).toBe('Active');
  await survivor.call('GET', `${app.path}/workflows_v2`);

  // The worst moment to die is after a run is stored and before its firing says so. This holds the servers there.
  const holder = new pg.Client(url);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query(`
    SELECT pg_advisory_lock(18000);
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
      $$ BEGIN PERFORM pg_advisory_xact_lock_shared(18000); RETURN NEW; END $$;
    CREATE TRIGGER hold BEFORE UPDATE ON firings FOR EACH ROW WHEN (NEW.status = 'started') EXECUTE FUNCTION hold()`);
  const held = `FROM pg_locks WHERE objid = 18000 AND NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

  const byHand = { blueprint_name: 'asked', entity_metadata: { type: 'env', environment_id: app.id } };
  const ask = (server: typeof doomed) =>
    server.request('POST', `${space.path}/environments`, byHand, { 'idempotency-key': 'once' });
  await query(url, 'UPDATE schedules SET due_at = now()');
  await doomed.call('PUT', `${app.path}/extend`, { duration: 'PT1H' });
  const first = await ask(doomed);
  await expect.poll(() => query(url, `SELECT ${held}`)).toHaveLength(3);
  await doomed.kill('SIGKILL');
  // Postgres would finish a dead client's statement, so the statements are lost as if the kill had come just before them.
  await query(url, `SELECT pg_terminate_backend(pid, 5000) ${held}`);
  await holder.query('SELECT pg_advisory_unlock(18000)');
  await query(url, 'UPDATE firings SET due_at = now()');
  expect((await ask(survivor)).body.id).toBe(first.body.id);

  await expect
    .poll(() => query(url, 'SELECT status::text FROM firings'))
    .toEqual(Array(3).fill({ status: 'started' }));
  const outcomes = async () =>
    (await survivor.call('GET', `${app.path}/workflows_v2`)).map(({ blueprint_name, occurrences }) => [
      blueprint_name,
      ...occurrences.map(({ status }) => status),
    ]);
  await expect.poll(outcomes, { interval: 250 }).toEqual([
    ['asked', 'Success'],
    ['each', 'Success', 'Success'],
    ['timed', 'Success'],
  ]);
  for (const { home } of [web, db])
    expect((await readFile(join(home, 'marks'), 'utf8')).trim().split('\n').sort()).toEqual([
      'asked',
      'each',
      'timed',
    ]);
});
