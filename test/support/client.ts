import { randomBytes } from 'node:crypto';
import { expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { createRepository, type Files } from './git.ts';

/** Talks to a server over HTTP, as a user's script would. */
export function connectTo(url: () => string, token: string) {
  async function request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const raw = typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(url() + path, {
      method,
      headers: {
        authorization: `Bearer ${token}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: raw ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const json = response.headers.get('content-type')?.includes('json');
    return { status: response.status, headers: response.headers, text, body: json ? JSON.parse(text) : text };
  }

  /** The reply's body, after checking that the call succeeded. */
  async function call(method: string, path: string, body?: unknown) {
    const reply = await request(method, path, body);
    expect(reply.status, `${method} ${path}: ${reply.text}`).toBeLessThan(300);
    return reply.body;
  }

  function environmentAt(space: string, id: string) {
    const path = `${space}/environments/${id}`;
    const runs = async () => (await call('GET', `${path}/runs`)).runs;
    const settled = async () => (await call('GET', `${path}?wait=100`)).details;
    /** Once it has finished, or needs a person. */
    const operation = (operationId: string) => call('GET', `${path}/operations/${operationId}?wait=100`);
    const submit = async (body: object): Promise<string> =>
      (await call('POST', `${path}/operations`, body)).id;
    return {
      ...{ id, path, runs, settled, operation, submit },
      operate: async (body: object) => operation(await submit(body)),
      operations: async (query = '') => (await call('GET', `${path}/operations${query}`)).operations,
      /** Waits for an approval to be pending, and decides it. */
      async decide(decision: 'approve' | 'deny') {
        const findPending = async () =>
          (await call('GET', `${path}/approvals`)).approvals.find(({ status }) => status === 'pending');
        const pending = await vi.waitUntil(findPending, 60_000);
        await call('POST', `${path}/approvals/${pending.id}`, { decision });
      },
      details: async () => (await call('GET', path)).details,
      outputs: () => call('GET', `${path}/outputs`),
      /** The log of the grain's latest run. */
      async log(grain: string) {
        return call('GET', `${path}/runs/${(await runs()).findLast((run) => run.grain === grain).id}/log`);
      },
      async end() {
        await call('DELETE', path);
        return settled();
      },
    };
  }

  /** A new space with the files connected as the repository `assets`. */
  async function createSpace(files: Files = { README: '' }, fields = {}) {
    const name = `space-${randomBytes(4).toString('hex')}`;
    const path = `/api/spaces/${name}`;
    const repository = await createRepository(files);
    await call('POST', '/api/spaces', { name, ...fields });
    await call('POST', `${path}/repositories`, {
      repository_name: 'assets',
      repository_url: repository.path,
    });
    return {
      name,
      path,
      repository,
      async launch(blueprint: string, inputs = {}, more = {}) {
        const { id } = await call('POST', `${path}/environments`, {
          blueprint_name: blueprint,
          inputs,
          ...more,
        });
        return environmentAt(path, id);
      },
    };
  }

  return { url, token, request, call, createSpace, environmentAt };
}

export function blueprint(fields: object) {
  return stringify({ spec_version: 2, ...fields }, { aliasDuplicateObjects: false });
}

/** A playbook that runs its tasks on the control node. */
export function playbook(...tasks: object[]) {
  return stringify([{ hosts: 'localhost', gather_facts: false, tasks }]);
}

export function exporting(outputs: object) {
  return { 'torque.collections.export_torque_outputs': { outputs } };
}

export function ansibleGrain(path: string, spec: object = {}, dependsOn?: string) {
  return { kind: 'ansible', 'depends-on': dependsOn, spec: { source: { path }, ...spec } };
}

export function nestedGrain(source: string | object, inputs: object = {}, dependsOn?: string) {
  return {
    kind: 'blueprint',
    'depends-on': dependsOn,
    spec: { source: typeof source === 'string' ? { path: source } : source, inputs },
  };
}

export function grainStates(details) {
  const flatten = (grains) =>
    grains.flatMap((grain) => [[grain.path, grain.state.current_state], ...flatten(grain.grains ?? [])]);
  return Object.fromEntries(flatten(details.state.grains));
}

export function shellGrain(
  deploy: string | object,
  more: { destroy?: string; dependsOn?: string } & Record<string, unknown> = {},
) {
  const { destroy, dependsOn, ...spec } = more;
  const activities = { deploy: { commands: [deploy] }, destroy: destroy && { commands: [destroy] } };
  return { kind: 'shell', 'depends-on': dependsOn, spec: { activities, ...spec } };
}
