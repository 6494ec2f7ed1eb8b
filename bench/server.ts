import { equal, ok } from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { Contender } from './race.ts';
import type { Bench } from './row.ts';

const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export type Server = Awaited<ReturnType<typeof startServer>>;

/** The built server with its embedded Postgres and default settings. `bin` goes first on its PATH. */
export async function startServer(bench: Bench, bin?: string, settings: Record<string, string> = {}) {
  const token = randomBytes(16).toString('hex');
  const dataDir = await bench.folder();
  const child = execaNode(main, ['serve', '--port', '0', '--data-dir', dataDir], {
    env: {
      PATH: [bin, process.env.PATH].filter(Boolean).join(delimiter),
      GRAINYARD_ADMIN_TOKEN: token,
      ...settings,
    },
    extendEnv: false,
    nodeOptions: [],
    ipc: false,
    all: true,
    reject: false,
  });
  bench.defer(() => (child.kill(), child));
  const url = await new Promise<string>((resolve, reject) => {
    child.all.on('data', (chunk: Buffer) => {
      const found = /http:\/\/127\.0\.0\.1:\d+/.exec(chunk.toString());
      if (found) resolve(found[0]);
    });
    void child.then(({ all }) => reject(new Error(`The server did not start: ${all}`)));
  });

  async function call<Reply>(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    ok(response.ok, `${method} ${path}: ${text}`);
    return JSON.parse(text || 'null') as Reply;
  }

  return { url, token, dataDir, pid: Number(child.pid), call };
}

/** The built agent, with default settings and nothing but its token. */
export async function startAgent(bench: Bench, bin: string, server: string, token: string): Promise<void> {
  const child = execaNode(main, ['agent', '--server', server, '--data-dir', await bench.folder()], {
    env: { PATH: [bin, process.env.PATH].join(delimiter), GRAINYARD_AGENT_TOKEN: token },
    ...{ extendEnv: false, nodeOptions: [], ipc: false, reject: false },
  });
  bench.defer(() => (child.kill(), child));
  await Promise.race([
    once(child.stdout, 'data'),
    child.then(({ stderr }) => Promise.reject(new Error(`The agent did not start: ${stderr}`))),
  ]);
}

export const SPACE = '/api/spaces/default';

/** From the launch request to `Active`. `check` gets the environment's outputs, and then it is ended. */
export function launching(
  server: Server,
  blueprint: string,
  check: (outputs: unknown) => unknown,
): Contender {
  return {
    name: 'Grainyard',
    async run() {
      const environment = `${SPACE}/environments/${await launch(server, blueprint)}`;
      return async () => {
        await check(await server.call('GET', `${environment}/outputs`));
        await server.call('DELETE', environment);
        await settle(server, environment, 'Terminating', 'Ended');
      };
    },
  };
}

/** Gives the environment's id once it is `Active`. */
export async function launch(server: Server, blueprint: string): Promise<string> {
  const body = { blueprint_name: blueprint };
  const { id } = await server.call<{ id: string }>('POST', `${SPACE}/environments`, body);
  await settle(server, `${SPACE}/environments/${id}`, 'Launching', 'Active');
  return id;
}

async function settle(server: Server, environment: string, from: string, to: string): Promise<void> {
  type Reply = { details: { computed_status: string; state: { errors: unknown } } };
  const { details } = await server.call<Reply>('GET', `${environment}?wait=100`);
  if (details.computed_status === from) return settle(server, environment, from, to);
  equal(details.computed_status, to, JSON.stringify(details.state.errors));
}
