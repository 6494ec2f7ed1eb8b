import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { blueprint, shellGrain } from '../support/client.ts';
import type { Chance } from './chance.ts';
import type { Cluster } from './cluster.ts';

export const GRAINS = {
  base: { agent: 'east', retries: 2, dependsOn: undefined },
  left: { agent: 'east', retries: 0, dependsOn: 'base' },
  right: { agent: 'west', retries: 1, dependsOn: 'base' },
};

/** What a user did with one environment, and was told. */
export interface Story {
  name: string;
  ids: string[];
  repeats: number;
  endedEarly: boolean;
  /** Requests to end it that may have arrived. */
  ends: number;
  status?: string;
}

/**
 * Each run writes to a journal, and holds a file lock for as long as any of its processes lives. It ignores SIGTERM,
 * so it uses all of its grace. A deploy's first attempt may be long, so that it is still at work when a retry is due.
 */
export function observedBlueprint(directory: string) {
  const command = (grain: string, phase: string) => `
    name={{ .inputs.name }}; seconds=0.1
    note() { echo "$name ${grain} ${phase} $1" >> '${join(directory, 'journal')}'; }
    trap '' TERM
    lock='${directory}'/"$name.${grain}"
    [ -e "$lock" ] || seconds={{ .inputs.${grain} }}
    exec 9>> "$lock"
    flock --nonblock 9 || note overlap
    note start; echo working; sleep "$seconds" && note end`;
  const grains = Object.entries(GRAINS).map(([grain, { agent, ...spec }]) => [
    grain,
    shellGrain(command(grain, 'deploy'), {
      destroy: command(grain, 'destroy'),
      agent: { name: agent },
      ...spec,
    }),
  ]);
  const inputs = ['name', ...Object.keys(GRAINS)].map((name) => [name, { type: 'string' }]);
  return blueprint({ inputs: Object.fromEntries(inputs), grains: Object.fromEntries(grains) });
}

export interface Scene {
  cluster: Cluster;
  space: string;
  longSeconds: number;
  /** Every answer that a user should never get. */
  surprises: string[];
  giveUp: AbortSignal;
}

/** Launches and ends one environment as a careful script does: it repeats what got no answer, on either server. */
export async function live(
  { cluster, space, longSeconds, surprises, giveUp }: Scene,
  story: Story,
  chance: Chance,
) {
  const seconds = () => String(chance.oneIn(6) ? longSeconds : 0.2);
  const inputs = { name: story.name, base: seconds(), left: seconds(), right: seconds() };
  const [dropsReply, endAfterMs] = [chance.oneIn(5), chance.between(0, 2000)];
  story.endedEarly = chance.oneIn(4);

  async function ask(method: string, path: string, body?: object, onTry = () => {}) {
    for (; ; await delay(200)) {
      giveUp.throwIfAborted();
      onTry();
      const reply = await chance
        .pick(cluster.servers)
        .request(method, path, body, { 'idempotency-key': story.name })
        .catch(() => undefined);
      if (reply && reply.status < 300) return reply.body;
      if (reply && reply.status !== 503) surprises.push(`${method} ${path}: ${reply.status} ${reply.text}`);
    }
  }

  const launch = { blueprint_name: 'observed', environment_name: story.name, inputs };
  story.repeats = -1;
  while (story.ids.length < (dropsReply ? 2 : 1))
    story.ids.push((await ask('POST', `${space}/environments`, launch, () => story.repeats++)).id);

  const path = `${space}/environments/${story.ids[0]}`;
  async function settle() {
    do story.status = (await ask('GET', `${path}?wait=5`)).details.computed_status;
    while (story.status === 'Launching' || story.status === 'Terminating');
  }
  await (story.endedEarly ? delay(endAfterMs) : settle());
  while (story.status !== 'Ended') {
    await ask('DELETE', path, undefined, () => story.ends++);
    await settle();
  }
}
