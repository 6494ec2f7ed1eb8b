import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { MAX_POLICY_INPUT_BYTES } from '../../protocol/messages.ts';
import { requireInBounds } from '../sdk/bounds.ts';
import { readEnd } from '../sdk/files.ts';
import type { Run } from '../sdk/run.ts';
import { isSame, type Targets } from './targets.ts';

const POLL_MS = 25;

/** What `plugins/callback/grainyard_policy.py` asks about. A policy sees all of it but the `location`. */
const destinationSchema = z.object({
  name: z.string(),
  groups: z.array(z.string()),
  connection: z.string(),
  address: z.string(),
  ips: z.array(z.string()),
  port: z.number().nullable(),
  user: z.string().nullable(),
  proxy: z.string().nullable(),
  location: z.object({ address: z.string(), port: z.string().optional() }),
});

type Destination = z.infer<typeof destinationSchema>;

/** Answers the questions of a run's playbooks, which connect to no host that the policies have not allowed. */
export interface HostGate {
  folder: string;
  /** Answers for as long as the playbook runs. */
  during: <T>(playbook: Promise<T>) => Promise<T>;
  /** The first one stands for the rest of the run. `changedNothing` if no host had been allowed by then. */
  refusal: () => { error: Problem; changedNothing: boolean } | undefined;
}

/** Undefined if no policy applies to the run. */
export async function openHostGate(run: Run, targets: Targets): Promise<HostGate | undefined> {
  const { checkPolicies } = run;
  if (!checkPolicies) return undefined;
  const folder = await mkdtemp(join(run.scratch, 'gate-'));
  for (const name of ['asked', 'allowed', 'refused']) await mkdir(join(folder, name));
  let allowed: Destination[] = [];
  let error: Problem | undefined;

  /** The policies also see the hosts that they allowed earlier, so that they can limit the whole run. */
  const decide = async (names: string[]): Promise<void> => {
    const asked = (await Promise.all(names.map((name) => readQuestion(join(folder, 'asked', name))))).flat();
    const all = [...allowed, ...asked];
    error ??= await checkPolicies(documentOf(all)).then(({ refusal }) => refusal, problemOf);
    if (error)
      await targets.leaveOut(asked.filter((host) => !allowed.some((each) => isSameHost(each, host))));
    else allowed = all;
  };

  async function answerAll(): Promise<void> {
    const names = await readdir(join(folder, 'asked'));
    if (names.length === 0) return;
    await decide(names).catch((cause: unknown) => (error ??= problemOf(cause)));
    const answers = join(folder, error ? 'refused' : 'allowed');
    for (const each of [answers, join(folder, 'asked')]) await requireInBounds(each);
    for (const name of names) {
      // Two workers may have asked the same, and a link that the run left here must not be followed.
      await writeFile(join(answers, name), '', { flag: 'wx' }).catch(() => undefined);
      await rm(join(folder, 'asked', name), { force: true });
    }
  }

  return {
    folder,
    async during(playbook) {
      const over = new AbortController();
      const answering = (async () => {
        while (await setTimeout(POLL_MS, true, { signal: over.signal }).catch(() => false))
          await answerAll().catch((cause: unknown) => (error ??= problemOf(cause)));
      })();
      try {
        return await playbook;
      } finally {
        over.abort();
        await answering;
      }
    },
    refusal: () => error && { error, changedNothing: allowed.length === 0 },
  };
}

async function readQuestion(file: string): Promise<Destination[]> {
  const question = await readEnd(file, MAX_POLICY_INPUT_BYTES);
  return z.array(destinationSchema).parse(parseJsonText(question?.text ?? ''));
}

function documentOf(destinations: Destination[]): string {
  const hosts = new Set(destinations.map((each) => JSON.stringify({ ...each, location: undefined })));
  return `{"hosts":[${[...hosts].join(',')}]}`;
}

function isSameHost(one: Destination, other: Destination): boolean {
  return one.name === other.name && isSame(one, other);
}
