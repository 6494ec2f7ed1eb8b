import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringifyJson } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { secretsOfUser } from '../../protocol/kubeconfig.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import { readEnd } from '../sdk/files.ts';
import type { Run } from '../sdk/run.ts';
import type { Tool } from '../sdk/tool.ts';
import { type Connection, writeKubeconfig } from './connection.ts';
import { hintAt } from './hints.ts';

const LARGEST_REPLY = 128 * 2 ** 20;
const LONGEST_ERRORS = 64 * 1024;
const QUOTED_CHARACTERS = 3000;

/** These outrank a kubeconfig, and an image or a generic credential may set them. */
const OVERRIDING = [
  ...['KUBERNETES_MASTER', 'HELM_NAMESPACE', 'HELM_KUBECONTEXT', 'HELM_KUBEAPISERVER', 'HELM_KUBETOKEN'],
  ...['HELM_KUBECAFILE', 'HELM_KUBEASUSER', 'HELM_KUBEASGROUPS', 'HELM_KUBETLS_SERVER_NAME'],
  'HELM_KUBEINSECURE_SKIP_TLS_VERIFY',
];

export const KUBECTL: Tool = {
  program: 'kubectl',
  askVersion: (file, ask) => ask(file, ['version', '--client']),
};

export interface Reply {
  exitCode: number;
  stdout: string;
  stderr: string;
}

export interface Client {
  /** For any command that is to reach the cluster: the grain's variables, and KUBECONFIG. */
  env: EnvChanges;
  /** Nothing goes to the log, since an object may hold secrets. `objects` are passed as the file of `--filename`. */
  kubectl: (args: string[], objects?: object[]) => Promise<Reply>;
}

export async function createClient(
  connection: Connection,
  namespace: string,
  variables: EnvChanges,
  run: Run,
): Promise<Client> {
  await run.addSecrets(secretsOfUser(connection.user));
  const file = join(await mkdtemp(join(run.scratch, 'cluster-')), 'kubeconfig');
  await writeFile(file, writeKubeconfig(connection, namespace), { mode: 0o600 });
  const env = {
    ...variables,
    ...Object.fromEntries(OVERRIDING.map((name) => [name, null])),
    KUBECONFIG: file,
  };

  async function kubectl(args: string[], objects?: object[]): Promise<Reply> {
    const folder = await mkdtemp(join(run.scratch, 'kubectl-'));
    const [input, stdout] = [join(folder, 'objects.json'), join(folder, 'stdout')];
    // kubectl checks a List itself, by an older and looser schema than the server's.
    if (objects)
      await writeFile(input, objects.map((each) => stringifyJson(each)).join('\n'), { mode: 0o600 });
    let errors = Buffer.alloc(0);
    const { exitCode } = await run.run({
      ...{ file: 'kubectl', args: objects ? [...args, '--filename', input] : args, env, stdout },
      filter(chunk) {
        if (errors.length < LONGEST_ERRORS) errors = Buffer.concat([errors, chunk]);
        return Buffer.alloc(0);
      },
    });
    const written = await readEnd(stdout, LARGEST_REPLY);
    await rm(folder, { recursive: true, force: true });
    if (written?.whole === false) throw new Error('kubectl printed more than 128 MiB');
    return {
      exitCode,
      stdout: written?.text ?? '',
      stderr: errors.toString().replaceAll(input, 'the manifests'),
    };
  }
  return { env, kubectl };
}

/** `what` completes "Kubernetes could not". It quotes whole lines only, because half a secret would not be masked. */
export function kubectlFailed(what: string, { exitCode, stderr }: Reply): Refusal {
  const lines = [
    ...new Set(stderr.split('\n').filter((line) => line.trim() !== '' && !/^[EWI]\d{4} /.test(line))),
  ];
  while (lines.join('\n').length > QUOTED_CHARACTERS) lines.pop();
  return new Refusal('invalid', {
    code: 'kubectl_failed',
    message: `kubectl could not ${what}${lines.length > 0 ? `:\n${lines.join('\n')}` : `, and ended with exit code ${String(exitCode)}.`}`,
    hint: hintAt(stderr),
  });
}
