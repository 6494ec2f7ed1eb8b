import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { create } from 'tar';
import { inject, onTestFinished } from 'vitest';
import { inheritedEnvironment } from '../../src/agent/workspace/environment.ts';
import { createWarmRunners } from '../../src/agent/workspace/warm-runners.ts';
import { openWorkspace } from '../../src/agent/workspace/workspace.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { createRenderer } from '../../src/blueprint/renderer.ts';
import type { Scope, Values } from '../../src/blueprint/scope.ts';
import { ansible } from '../../src/grains/ansible/index.ts';
import type { AnsibleSpec } from '../../src/grains/ansible/spec.ts';
import { kinds } from '../../src/grains/kinds.ts';
import type { Phase } from '../../src/grains/sdk/kind.ts';
import type { Run } from '../../src/grains/sdk/run.ts';
import { parseStored, stringifyStored } from '../../src/json-text.ts';
import type { Json } from '../../src/json.ts';
import type { SshLogin } from '../../src/protocol/credentials.ts';
import type { HostKey, TaskResult } from '../../src/protocol/messages.ts';

/** By path. Text that starts with `#!` is executable. */
export type Tree = Record<string, string | { link: string }>;

interface Place extends Partial<Parameters<typeof openWorkspace>[0]> {
  /** Of every source whose store is not in `stores`. Text names a folder. */
  files?: Tree | string;
  stores?: Record<string, Tree>;
  /** Goes first on PATH. */
  bin?: string;
  logins?: (SshLogin & { name?: string })[];
  hostKeys?: HostKey[];
  /** What an earlier run of the grain saved. */
  deployment?: Json;
  checkPolicies?: Run['checkPolicies'];
}

interface Grain {
  /** The playbook; `site.yml` unless given. */
  path?: string;
  /** YAML for the rest of `spec`, not indented. */
  spec?: string;
  /** Declared in the blueprint, and supplied. */
  inputs?: Record<string, unknown>;
  phase?: Phase;
}

/** No test may reach a server that it did not start, even when the code under test is wrong. */
export const offline = {
  ANSIBLE_SSH_EXECUTABLE: 'false',
  ANSIBLE_GALAXY_SERVER: 'file:///dev/null',
  PIP_NO_INDEX: 'true',
};

/** They serve all of a worker's files, and end with it. */
const warmRunners = createWarmRunners(join(inject('scratch'), randomUUID()));

/** Reads a blueprint with one Ansible grain, named `it`. */
export function readGrain({ path = 'site.yml', spec = '', inputs = {} }: Grain) {
  const declared = JSON.stringify(Object.fromEntries(Object.keys(inputs).map((name) => [name, {}])));
  const body = `source: { path: ${JSON.stringify(path)} }\n${spec}`.replace(/^/gm, '      ');
  const text = `spec_version: 2\ninputs: ${declared}\ngrains:\n  it:\n    kind: ansible\n    spec:\n${body}\n`;
  return readBlueprint(text, kinds);
}

export function prepareGrain(grain: Grain) {
  const { blueprint, errors } = readGrain(grain);
  if (!blueprint) throw new Error(`The test's blueprint has errors: ${JSON.stringify(errors)}`);
  const spec = blueprint.grains[0]?.spec as unknown as AnsibleSpec;
  const scope = scopeOf({ inputs: supplied(grain.inputs ?? {}) });
  return ansible.prepare(spec, grain.phase ?? 'deploy', createRenderer(scope));
}

/** From YAML to a finished run, the way the server and an agent go. */
export async function runGrain({ path, spec, inputs, phase, ...place }: Grain & Place) {
  return runJob(prepareGrain({ path, spec, inputs, phase })?.job, place, phase);
}

export async function runJob(job: unknown, place: Place, phase: Phase = 'deploy') {
  const stored = parseStored(stringifyStored(job)) as Parameters<typeof ansible.execute>[0];
  const { workspace, log } = await createWorkspace(place);
  const hostKeys = [...(place.hostKeys ?? [])];
  const tasks: TaskResult[] = [];
  const secrets: string[] = [];
  let { deployment } = place;
  const run: Run = {
    ...workspace,
    phase,
    deployment,
    checkPolicies: place.checkPolicies,
    tags: new Map(),
    saveDeployment: (record) => Promise.resolve(void (deployment = record)),
    addSecrets: (texts) => Promise.resolve(void secrets.push(...texts)),
    credentials: (place.logins ?? []).map((login) => ({ type: 'ssh', name: 'key', ...login })),
    hostKeys: place.hostKeys ?? [],
    addHostKeys: (keys) => Promise.resolve(void hostKeys.push(...keys)),
    addTasks: (more) => Promise.resolve(void tasks.push(...more)),
  };
  const { resources, ...outcome } = await ansible.execute(stored, run).finally(workspace.close);
  return { outcome, resources, log: log(), tasks, hostKeys, secrets, deployment };
}

export function scopeOf(parts: Partial<Scope>): Scope {
  const attributes = {
    envId: 'e12345678901',
    blueprintName: 'test',
    environmentName: 'test',
    ownerEmail: 'owner@example.com',
    spaceName: 'default',
    accountName: 'default',
    followsDotLiquid: true as const,
  };
  return { inputs: {}, params: {}, grains: {}, attributes, now: '2030-01-01T00:00:00Z', ...parts };
}

export function supplied(values: Record<string, unknown>): Values {
  return Object.fromEntries(
    Object.entries(values).map(([name, data]) => [
      name,
      { data: data as Json, supplied: true, sensitive: false },
    ]),
  );
}

/** Removed when the test ends. */
export async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'grainyard-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Not isolated unless `isolation` says so. Workspaces that are given one `agentDirectory` share its cache. */
export async function createWorkspace(options: Place = {}) {
  const { files = {}, stores = {}, bin, ...overrides } = options;
  const folder = await temporaryFolder();
  const chunks: Buffer[] = [];
  const env = inheritedEnvironment(process.env, []);
  const testEnded = new AbortController();
  onTestFinished(() => {
    testEnded.abort();
  });
  const workspace = openWorkspace({
    agentDirectory: join(folder, 'an agent'),
    runId: randomUUID(),
    environmentId: 'environment',
    spaceId: 'space',
    isolation: { enabled: false, hide: [] },
    warmRunners,
    fetchSource: async ({ store = '', path }) => ({
      archive: await pack(stores[store] ?? files, folder),
      path,
      modifiedAt: new Date(),
    }),
    write: (chunk) => Promise.resolve(void chunks.push(chunk)),
    ...overrides,
    signal: AbortSignal.any([testEnded.signal, overrides.signal ?? testEnded.signal]),
    env: {
      ...env,
      PATH: [bin, env.PATH].filter(Boolean).join(delimiter),
      ...offline,
      ...overrides.env,
    },
  });
  return { workspace, directory: dirname(workspace.home), log: () => Buffer.concat(chunks).toString() };
}

async function pack(files: Tree | string, parent: string): Promise<string> {
  const folder = await mkdtemp(join(parent, 'source-'));
  for (const [name, content] of Object.entries(typeof files === 'string' ? {} : files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    if (typeof content === 'string')
      await writeFile(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
    else await symlink(content.link, path);
  }
  const file = `${folder}.tar.gz`;
  await create({ file, cwd: typeof files === 'string' ? files : folder, gzip: true }, ['.']);
  return file;
}
