import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ansibleGrain, blueprint, playbook, shellGrain } from '../support/client.ts';
import type { Chance } from './chance.ts';
import type { Cluster } from './cluster.ts';

export const GRAINS = {
  base: { agent: 'east', retries: 2, dependsOn: undefined },
  left: { agent: 'east', retries: 0, dependsOn: 'base' },
  right: { agent: 'west', retries: 1, dependsOn: 'base' },
  /** The one with a dry run. Only some environments have it. */
  play: { agent: 'west', retries: 1, dependsOn: undefined },
};

/** What a user did with one environment, and was told. */
export interface Story {
  name: string;
  ids: string[];
  repeats: number;
  endedEarly: boolean;
  /** Requests to end it that may have arrived. */
  ends: number;
  /** The ids of its other operations, by kind. It asks for each kind at most once. */
  operations: Partial<Record<'preview' | 'update' | 'action', string[]>>;
  status?: string;
}

/**
 * Each run writes to a journal, and holds a file lock for as long as any of its processes lives. It ignores SIGTERM,
 * so it uses all of its grace. A deploy's first attempt may be long, so that it is still at work when a retry is due.
 */
export function observedFiles(directory: string) {
  const command = (grain: string, step: string, locked = [grain]) => `
    name={{ .inputs.name }}; seconds=0.1
    note() { echo "$name ${grain} ${step} $1" >> '${join(directory, 'journal')}'; }
    trap '' TERM
    lock='${directory}'/"$name"
    [ -e "$lock.${grain}" ] || seconds={{ .inputs.${grain} }}
    ${locked.map((each, index) => `exec ${9 - index}>> "$lock.${each}"; flock --nonblock ${9 - index} || note overlap`).join('\n')}
    note start; echo working; sleep "$seconds" && note end`;
  // A deploy calls itself "deploy" in the launch, and "update" in the update.
  const ofShell = (grain: string) => {
    const { agent, ...spec } = GRAINS[grain];
    const backup = { commands: [command(grain, 'action', Object.keys(GRAINS))] };
    return shellGrain(command(grain, '{{ .inputs.step }}'), {
      ...{ ...spec, agent: { name: agent }, destroy: command(grain, 'destroy') },
      ...(grain === 'base' && { actions: { backup } }),
    });
  };
  const given = (step: string) => ({ step, owner: '{{ .inputs.name }}' });
  const play = ansibleGrain('play.yml', {
    ...{
      agent: { name: GRAINS.play.agent },
      retries: GRAINS.play.retries,
      inputs: given('{{ .inputs.step }}'),
    },
    'on-destroy': { source: { path: 'play.yml' }, inputs: given('destroy') },
  });
  const inputs = ['name', 'step', 'plays', ...Object.keys(GRAINS)].map((name) => [name, { type: 'string' }]);
  const raw = command('play', "{{ 'preview' if ansible_check_mode else step }}")
    .replace('.inputs.name', 'owner')
    .replace('.inputs.play', '0.2');
  return {
    'play.yml': playbook({ shell: { cmd: raw }, check_mode: false }),
    'blueprints/observed.yaml': blueprint({
      inputs: Object.fromEntries(inputs),
      grains: {
        ...{ base: ofShell('base'), right: ofShell('right'), play: { ...play, when: '{{ .inputs.plays }}' } },
        left: { ...ofShell('left'), when: '{% if inputs.step == "deploy" %}true{% else %}false{% endif %}' },
      },
    }),
  };
}

const OPERATIONS = {
  preview: { inputs: { step: 'update' } },
  update: { inputs: { step: 'update' }, allow_removal: true },
  action: { action: 'backup' },
};

export interface Scene {
  cluster: Cluster;
  space: string;
  longSeconds: number;
  /** Every answer that a user should never get. */
  surprises: string[];
  giveUp: AbortSignal;
}

/** Launches, operates and ends one environment as a careful script does: it repeats what got no answer, on either server. */
export async function live(
  { cluster, space, longSeconds, surprises, giveUp }: Scene,
  story: Story,
  chance: Chance,
) {
  const seconds = () => String(chance.oneIn(6) ? longSeconds : 0.2);
  const inputs = {
    ...{ name: story.name, step: 'deploy', plays: String(chance.oneIn(4)) },
    ...{ base: seconds(), left: seconds(), right: seconds(), play: '0' },
  };
  const [dropsReply, endAfterMs] = [chance.oneIn(5), chance.between(0, 2000)];
  story.endedEarly = chance.oneIn(4);
  // Drawn before any request, because each retry draws too, and the number of retries depends on timing.
  const operations = Object.entries(OPERATIONS).filter(() => chance.oneIn(2));

  async function ask(method: string, path: string, body?: object, onTry = () => {}) {
    const key = `${story.name} ${JSON.stringify(body?.kind)}`;
    for (; ; await delay(200)) {
      giveUp.throwIfAborted();
      onTry();
      const reply = await chance
        .pick(cluster.servers)
        .request(method, path, body, { 'idempotency-key': key })
        .catch(() => undefined);
      if (reply && reply.status < 300) return reply.body;
      // The launch may have been interrupted before the grain with the action began.
      if (reply?.body.errors?.[0].code === 'grain_not_deployed') return {};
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
    while (['Launching', 'Updating', 'Terminating'].includes(story.status));
  }
  // They are sent while the launch is under way, so each waits its turn.
  let last: string | undefined;
  for (const [kind, body] of operations) {
    const ids = (story.operations[kind] = []);
    while (ids.length < (dropsReply ? 2 : 1))
      ids.push((last = (await ask('POST', `${path}/operations`, { kind, ...body })).id));
  }
  if (story.endedEarly) await delay(endAfterMs);
  else {
    while (last && !(await ask('GET', `${path}/operations/${last}?wait=5`)).finished_at);
    await settle();
  }
  while (story.status !== 'Ended') {
    await ask('DELETE', path, undefined, () => story.ends++);
    await settle();
  }
}
