import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';

export interface Login {
  url: string;
  username: string;
  password: string;
}

/** The address of a source's `store`. Torque's `artifactory/NAME` stands for that of the credential NAME. */
export function addressOfStore(store: string, { credentials }: Run): string {
  const wanted = /^artifactory\/(.+)/i.exec(store)?.[1];
  const credential = credentials.find(({ name }) => name === wanted);
  const url = wanted === undefined ? store : credential?.type === 'generic' && credential.env.HELM_REPO_URL;
  if (url) return url.replace(/\/+$/, '');
  throw new Refusal('invalid', {
    code: 'store_not_found',
    message: `The store "${store}" needs a generic credential "${String(wanted)}" with HELM_REPO_URL.`,
    hint: 'Create it, and list it under "authentication".',
    path: 'source',
  });
}

/** Each is for its HELM_REPO_URL, or without one for the server of the grain's chart. */
export function listLogins(chartUrl: string | undefined, { credentials }: Run): Login[] {
  return credentials.flatMap((credential) => {
    const env = credential.type === 'generic' ? credential.env : {};
    const {
      HELM_REPO_URL: url = chartUrl,
      HELM_REPO_USERNAME: username = '',
      HELM_REPO_PASSWORD: password,
    } = env;
    if (url === undefined || password === undefined) return [];
    if (URL.canParse(url)) return { url: url.replace(/\/+$/, ''), username, password };
    const message = `HELM_REPO_URL of the credential "${credential.name}" is not an address.`;
    throw new Refusal('invalid', {
      code: 'invalid_credential',
      message,
      hint: 'Start it with https:// or oci://.',
    });
  });
}

export function isRegistry(url: string): boolean {
  return /^oci:/i.test(url);
}

/** The name by which Helm knows the chart repository of a login. */
export function repositoryName(login: Login, logins: Login[]): string {
  return `grainyard-${String(logins.indexOf(login) + 1)}`;
}

/** Writes the files that `helm repo add` and `helm registry login` would, so that no password is on a command line. */
export async function writeLogins(logins: Login[], run: Run): Promise<EnvChanges> {
  const folder = await mkdtemp(join(run.scratch, 'logins-'));
  const auths = logins
    .filter(({ url }) => isRegistry(url))
    .map(({ url, username, password }) => {
      const host = new URL(url).host.replace(/^(registry-1\.)?docker\.io$/, 'https://index.docker.io/v1/');
      return [host, { auth: Buffer.from(`${username}:${password}`).toString('base64') }] as const;
    });
  const repositories = logins
    .filter(({ url }) => !isRegistry(url))
    .map((login) => ({ name: repositoryName(login, logins), ...login }));
  await run.addSecrets(auths.map(([, { auth }]) => auth));

  return {
    ...(auths.length > 0 && {
      HELM_REGISTRY_CONFIG: await writeJson(join(folder, 'config.json'), {
        auths: Object.fromEntries(auths),
      }),
    }),
    ...(repositories.length > 0 && {
      HELM_REPOSITORY_CONFIG: await writeJson(join(folder, 'repositories.yaml'), { repositories }),
    }),
  };
}

/** Helm sends a login for an archive only if it has cached a repository's index that lists the whole address. */
export async function loginForArchive(archive: string, logins: Login[], run: Run): Promise<string[]> {
  const folder = await mkdtemp(join(run.scratch, 'archive-'));
  const login = logins.find(({ url }) => `${archive}/`.startsWith(`${url}/`));
  const entries = { chart: [{ apiVersion: 'v2', name: 'chart', version: '0.0.0', urls: [archive] }] };
  await writeJson(join(folder, 'archive-index.yaml'), { apiVersion: 'v1', entries });
  const repositories = login ? [{ name: 'archive', ...login }] : [];
  const config = await writeJson(join(folder, 'repositories.yaml'), { repositories });
  return [`--repository-config=${config}`, `--repository-cache=${folder}`];
}

async function writeJson(file: string, content: object): Promise<string> {
  await writeFile(file, JSON.stringify(content), { mode: 0o600 });
  return file;
}
