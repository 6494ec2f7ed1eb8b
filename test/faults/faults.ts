import { setTimeout as delay } from 'node:timers/promises';
import { REQUEST_FAULTS } from '../support/balancer.ts';
import { processesIn } from '../support/processes.ts';
import { type Chance, chanceOf } from './chance.ts';
import type { Cluster } from './cluster.ts';

type Member = Cluster['members'][number];
type Fault = (cluster: Cluster, chance: Chance) => { target: object; inflict(): Promise<void> };

const onOneOf =
  (
    group: 'servers' | 'agents' | 'members',
    harm: (member: Member, leaseMs: number, chance: Chance) => Promise<void>,
  ): Fault =>
  (cluster, chance) => {
    const target = chance.pick(cluster[group]);
    async function inflict() {
      if (cluster.agents.includes(target)) await catchAtWork(target);
      await harm(target, cluster.leaseSeconds * 1000, chance);
    }
    return { target, inflict };
  };

const restart =
  (crash: boolean): Fault =>
  ({ postgres, leaseSeconds }, chance) => ({
    target: postgres,
    inflict: () => postgres.restart(crash, chance.between(0, leaseSeconds * 1000)),
  });

/** Harming an idle agent proves little. One that stays idle is harmed all the same. */
async function catchAtWork({ dataDir }: Member) {
  for (const giveUpAt = Date.now() + 5000; Date.now() < giveUpAt; await delay(100))
    if ((await processesIn(dataDir)).some((command) => command.startsWith('sleep '))) return;
}

async function kill(member: Member) {
  await member.kill();
  await member.start();
}

async function pause(member: Member, leaseMs: number, chance: Chance) {
  member.signal('SIGSTOP');
  await delay(leaseMs * chance.between(1.2, 2.5));
  member.signal('SIGCONT');
}

const cut = (how: 'refuse' | 'silence') => async (member: Member, leaseMs: number, chance: Chance) => {
  member.proxy[how]();
  await delay(leaseMs * chance.between(0, 2));
  member.proxy.mend();
};

const FAULTS: Record<string, Fault> = {
  'server killed': onOneOf('servers', kill),
  'agent killed': onOneOf('agents', kill),
  'server paused': onOneOf('servers', pause),
  'agent paused': onOneOf('agents', pause),
  'Postgres restarted': restart(false),
  'Postgres crashed': restart(true),
  'connections reset': onOneOf('members', cut('refuse')),
  'connections silenced': onOneOf('members', cut('silence')),
};

/** Deals every kind of fault in shuffled rounds, several at a time but one to a target, while `goOn` holds. */
export async function inflictFaults(
  cluster: Cluster,
  seed: string,
  atOnce: number,
  goOn: (dealt: number) => boolean,
) {
  const order = chanceOf(`${seed} faults`);
  const counts: Record<string, number> = {};
  const turns = new Map<object, Promise<void>>();
  let round: string[] = [];
  let dealt = 0;
  async function deal() {
    while (goOn(dealt)) {
      if (round.length === 0) round = order.shuffle(Object.keys(FAULTS));
      const name = round.pop()!;
      const chance = chanceOf(`${seed} fault ${dealt++}`);
      const { target, inflict } = FAULTS[name](cluster, chance);
      counts[name] = (counts[name] ?? 0) + 1;
      await delay(chance.between(0, cluster.leaseSeconds * 400));
      turns.set(target, Promise.resolve(turns.get(target)).then(inflict));
      await turns.get(target);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, deal));
  return counts;
}

const CALLS = [/claim$/, /renew$/, /appendOutput$/, /report$/, /finish$/, /finish$/, /./];

/** Spoils agents' requests at the load balancer, in several lanes, until `isOver`. Counts those that it did spoil. */
export async function spoilRequests({ balancer }: Cluster, seed: string, isOver: Promise<unknown>) {
  const counts: Record<string, number> = {};
  const over = isOver.then(
    () => 'over',
    () => 'over',
  );
  async function deal(call: RegExp, lane: number) {
    const chance = chanceOf(`${seed} requests ${lane}`);
    for (;;) {
      const fault = chance.pick([...REQUEST_FAULTS]);
      if (
        (await Promise.race([
          over,
          delay(chance.between(0, 400)).then(() => balancer.spoil(fault, call)),
        ])) === 'over'
      )
        return;
      counts[fault] = (counts[fault] ?? 0) + 1;
    }
  }
  await Promise.all([...CALLS, ...CALLS].map(deal));
  return counts;
}
