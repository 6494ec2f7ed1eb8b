import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, test } from 'vitest';
import { workspacePathOf } from '../../src/agent/workspace/layout.ts';
import { ansibleGrain, blueprint, playbook } from '../support/client.ts';
import { bannerOf, processesIn, spawnGrainyard } from '../support/processes.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';
import { ansiblesInPass } from '../support/tools.ts';

/** Ansible makes a daemon of an `async` task. This one also starts a session of its own, which ignores SIGTERM. */
const SITE = playbook({
  shell: `setsid sh -c 'trap "" TERM; touch begun; sleep 600' & sleep 600`,
  args: { chdir: '{{ marker }}' },
  async: 900,
  poll: 600,
});

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  space = await server.createSpace({ 'site.yaml': SITE });
});

const agents = ansiblesInPass.flatMap((ansible) =>
  ['required', 'off'].map((isolation) => ({ ...ansible, isolation })),
);

test.concurrent.for(agents)(
  "cancel, time-out and the agent's kill -9 each leave no process of a playbook: ansible-core $version, isolation $isolation",
  async ({ version, bin, isolation }, { expect }) => {
    const [name, dataDir] = [`${isolation}-${version}`, await temporaryDirectory()];
    const agent = spawnGrainyard(['agent', `--name=${name}`, `--isolation=${isolation}`, '--concurrency=3'], {
      PATH: `${bin}:${process.env.PATH}`,
      DATABASE_URL: server.options.databaseUrl,
      GRAINYARD_SECRET_KEY: server.options.secretKey,
      GRAINYARD_DATA_DIR: dataDir,
    });
    await bannerOf(agent);

    async function launch(seconds = 600) {
      const marker = await temporaryDirectory();
      const source = { store: 'assets', path: 'site.yaml' };
      const play = ansibleGrain('', {
        source,
        agent: { name },
        inputs: [{ marker }],
        timeout: `PT${seconds}S`,
      });
      const environment = await space.launch(
        '',
        {},
        { base64_standalone_blueprint: btoa(blueprint({ grains: { play } })) },
      );
      const [{ id }] = await environment.runs();
      const workspace = workspacePathOf(join(dataDir, 'agent'), environment.id, 'play');
      return {
        cancel: () => server.call('POST', `${environment.path}/runs/${id}/cancel`),
        hasBegun: () => existsSync(join(marker, 'begun')),
        processes: async () => [...(await processesIn(workspace)), ...(await processesIn(marker))],
        status: () => environment.settled().then(async () => (await environment.runs())[0].status),
      };
    }

    const [cancelled, orphaned] = await Promise.all([launch(), launch()]);
    for (const run of [cancelled, orphaned]) {
      await expect.poll(run.hasBegun, { timeout: 100_000 }).toBe(true);
      expect((await run.processes()).join('\n')).toMatch(
        /(?=.*ansible-playbook)(?=.*async_wrapper)(?=.*trap)/s,
      );
    }
    await cancelled.cancel();

    // On a busy machine the time may be up before the task has begun, which proves nothing.
    for (let seconds = 5, hasBegun = false; !hasBegun; seconds *= 2) {
      const late = await launch(seconds);
      expect([await late.status(), await late.processes()]).toEqual(['timed_out', []]);
      hasBegun = late.hasBegun();
    }
    expect([await cancelled.status(), await cancelled.processes()]).toEqual(['cancelled', []]);

    expect(await orphaned.processes()).not.toEqual([]);
    agent.kill('SIGKILL');
    await expect.poll(orphaned.processes, { interval: 250 }).toEqual([]);
    expect(await processesIn(dataDir)).toEqual([]);
  },
);
