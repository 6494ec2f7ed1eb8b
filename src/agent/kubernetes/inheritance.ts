import { readFile } from 'node:fs/promises';
import { Refusal } from '../../problem.ts';
import type { RuntimeSettings } from '../runtime.ts';
import { inheritedEnvironment } from '../workspace/environment.ts';

const NAMES_CA_FILE = /^(SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|PIP_CERT|\w+_CA_BUNDLE)$/;
/** These describe the agent's own image, or are the agent's alone. */
const STAYS_BEHIND = /^(PATH|LANG|LC_\w+|SSL_CERT_DIR|GRAINYARD_\w+|DATABASE_URL)$/;

/** What every pod gets of the agent's environment. It travels in the Secret, since a proxy's URL may hold a password. */
export interface Inheritance {
  variables: Record<string, string>;
  /** CA certificates, each with the variables that name it. */
  files: { name: string; content: string; variables: string[] }[];
}

export async function readInheritance({
  env,
  passEnv,
}: Pick<RuntimeSettings, 'env' | 'passEnv'>): Promise<Inheritance> {
  const all = Object.entries(inheritedEnvironment(env, passEnv)).filter(
    ([name, value]) => value !== '' && !STAYS_BEHIND.test(name),
  );
  const naming = all.filter(([name]) => NAMES_CA_FILE.test(name));
  const files = [...new Set(naming.map(([, path]) => path))].map(async (path, index) => {
    const variables = naming.filter(([, each]) => each === path).map(([name]) => name);
    const content = await readFile(path, 'utf8').catch((error: unknown) => {
      const message = `${variables.join(' and ')} cannot be passed on to pods: ${(error as Error).message}.`;
      throw new Refusal('invalid', { code: 'invalid_setting', message });
    });
    return { name: `ca-${String(index)}.pem`, content, variables };
  });
  return {
    variables: Object.fromEntries(all.filter(([name]) => !NAMES_CA_FILE.test(name))),
    files: await Promise.all(files),
  };
}
