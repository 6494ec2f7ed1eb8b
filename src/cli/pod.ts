import { pino } from 'pino';
import { executeInPod } from '../agent/kubernetes/pod.ts';
import { Refusal } from '../problem.ts';
import { prepareDataDirectory } from './data-directory.ts';
import { readSettings } from './settings.ts';

/** The command of a run's pod. Its agent sets the variables. */
export async function runPod(env: NodeJS.ProcessEnv): Promise<void> {
  const { GRAINYARD_URL: server, GRAINYARD_RUN_TOKEN: runToken, GRAINYARD_POD: pod } = env;
  if (!server || !runToken || !pod)
    throw new Refusal('invalid', {
      code: 'invalid_setting',
      message: 'This command is for the pods that an agent starts.',
    });
  // A repeated signal must not cut short the saving of state. Kubernetes kills the pod when its time is up.
  const evicted = new AbortController();
  process.on('SIGTERM', () => {
    evicted.abort();
  });
  const settings = readSettings({}, env);
  await prepareDataDirectory(settings.dataDir);
  const own = { server, runToken, pod, env, runTimeoutSeconds: settings.runTimeout };
  // Not `createLog`, which loads the database's client. A pod with another image has none.
  await executeInPod({ ...settings, ...own }, evicted.signal, pino({ level: settings.logLevel }));
}
