import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startBalancer } from '../support/balancer.ts';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { bannerOf, spawnGrainyard, startServerProcess } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';

/** With FAULTS=long: a playbook of two minutes, an outage of one, and the default lease. */
const isLong = process.env.FAULTS === 'long';
const [steps, awaySteps] = isLong ? [120, 60] : [10, 6];

test(
  'a playbook survives kill -9 of every server, with no gap or repeat in its log',
  { timeout: 400_000 },
  async () => {
    const shared = {
      DATABASE_URL: await createTestDatabase(),
      GRAINYARD_SECRET_KEY: randomBytes(32).toString('hex'),
    };
    const startOne = async () =>
      startServerProcess({
        ...shared,
        GRAINYARD_CONCURRENCY: '0',
        GRAINYARD_DATA_DIR: await temporaryDirectory(),
      });
    const servers = await Promise.all([startOne(), startOne()]);
    const [server] = servers;
    const balancer = await startBalancer(() => servers.map(({ url }) => url()));
    onTestFinished(balancer.close);
    const { token } = await server.call('POST', '/api/settings/agents', { name: 'far' });
    const agent = spawnGrainyard(
      ['agent', '--server', balancer.url, ...(isLong ? [] : ['--lease-seconds', '4'])],
      {
        ...{ GRAINYARD_AGENT_TOKEN: token, GRAINYARD_DATA_DIR: await temporaryDirectory() },
      },
    );
    await bannerOf(agent);

    const marks = await temporaryDirectory();
    const numbers = Array.from({ length: steps }, (_, number) => number);
    const tasks = numbers.map((number) => ({
      name: `Step ${number}`,
      raw: `sleep 1; touch ${marks}/${number}`,
    }));
    const far = { agent: { name: 'far' } };
    const space = await server.createSpace({
      'site.yml': playbook(...tasks, exporting({ done: 'all' })),
      'blueprints/app.yaml': blueprint({
        outputs: { done: { value: '{{ .grains.long.outputs.done }}' } },
        grains: {
          long: ansibleGrain('site.yml', far),
          next: shellGrain('true', { ...far, dependsOn: 'long' }),
        },
      }),
    });
    const environment = await space.launch('app');
    await expect.poll(() => environment.log('long')).toContain('Step 1]');
    await Promise.all(servers.map((each) => each.kill()));
    await expect.poll(() => existsSync(join(marks, String(1 + awaySteps))), { timeout: 200_000 }).toBe(true);
    await Promise.all(servers.map((each) => each.start()));

    await expect
      .poll(async () => (await environment.details()).computed_status, { timeout: 200_000 })
      .not.toBe('Launching');
    const runs = await environment.runs();
    expect([runs.map(({ status }) => status), await environment.outputs()]).toEqual([
      ['succeeded', 'succeeded'],
      { done: 'all' },
    ]);
    const names = numbers.map((number) => `Step ${number}`);
    expect((await environment.log('long')).match(/(?<=^TASK \[)Step \d+/gm)).toEqual(names);
    const listed = await server.call('GET', `${environment.path}/runs/${runs[0].id}/tasks?take=200`);
    expect(listed.tasks.map(({ task }) => task).slice(0, -1)).toEqual(names);
  },
);
