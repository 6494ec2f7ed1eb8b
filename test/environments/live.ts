import { ansibleGrain, blueprint } from '../support/client.ts';
import type { Files } from '../support/git.ts';
import { startTestServer } from '../support/server.ts';
import { echo, standInFor } from '../support/stand-in.ts';

export const FAILURE = { error: { code: 'task_failed', message: 'It broke.' } };
export const failing = (path: string) => (run) => (run.grain === path ? FAILURE : echo(run));

/** An Ansible grain whose teardown gets its inputs too. */
export const grain = (inputs = {}, dependsOn?: string, spec = {}) =>
  ansibleGrain(
    'site.yaml',
    { inputs, 'on-destroy': { source: { path: 'site.yaml' }, inputs }, ...spec },
    dependsOn,
  );

/** A server whose runs the test finishes itself. */
export async function startStage() {
  const server = await startTestServer({ concurrency: 0 });
  const agent = standInFor(server);

  /** Launches the blueprint, as `app`, and lets it deploy. */
  async function deploy(fields: object, { files = {} as Files, launch = {} } = {}) {
    const space = await server.createSpace({
      ...{ 'blueprints/app.yaml': blueprint(fields), 'site.yaml': '' },
      ...files,
    });
    const environment = await space.launch('app', {}, launch);
    const work = (handle = echo, target = environment) => agent.work(target, handle);
    await work();
    return {
      ...{ space, environment, work },
      status: async () => (await environment.details()).computed_status,
      /** Commits another blueprint, and gives the request for an update to it. */
      async revise(changed: object, more: Files = {}) {
        const commit = await space.repository.commit({ 'blueprints/app.yaml': blueprint(changed), ...more });
        return { kind: 'update', source: { commit }, allow_removal: true };
      },
      /** Gives the operation, with its runs as `ran`. */
      async carryOut(body: object, handle = echo) {
        const id = await environment.submit(body);
        const ran = await work(handle);
        return { ...(await environment.operation(id)), ran };
      },
      async refusal(body: object) {
        const reply = await server.request('POST', `${environment.path}/operations`, body);
        return `${reply.status} ${reply.body.errors?.[0].code}`;
      },
    };
  }
  return { server, agent, deploy };
}

export const effectsOf = ({ grains }) => Object.fromEntries(grains.map(({ path, action }) => [path, action]));
