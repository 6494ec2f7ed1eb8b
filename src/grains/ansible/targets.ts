import { z } from 'zod';
import { type Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Resource, TaskResult } from '../../protocol/messages.ts';
import type { Run } from '../sdk/run.ts';
import { type Access, accessSchema, filesOf } from './workflow/access.ts';

const MOST_NAMED = 50;

/** The type under which a host is listed among the resources. */
export const HOST_TYPE = 'ansible_host';

/** A host that a deploy has acted on. It is stored data. */
const targetSchema = z.object({
  name: z.string(),
  /** Absent for one that is known only from a task list. */
  location: z.object({ address: z.string(), port: z.string(), connection: z.string() }).partial().optional(),
  /** Its groups, if no inventory lists it: `add_host` or an input brought it. */
  addedTo: z.array(z.string()).optional(),
  /** Absent for one that was last deployed to before workflows could use it. */
  access: accessSchema.optional(),
});

export const recordSchema = z.object({
  hosts: z.array(targetSchema),
  /** An earlier deploy acted on these, and a later one no longer did. */
  leftBehind: z.array(targetSchema),
  ranOnAgent: z.boolean().optional(),
  /** The files that the hosts' `access` names, by their marks. */
  files: z.record(z.string(), z.string()).optional(),
});

/** What `plugins/callback/grainyard_targets.py` and `grainyard_access.py` write. */
export const targetEventSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('target'), target: targetSchema }),
  z.object({ event: z.literal('access'), name: z.string(), access: accessSchema }),
  z.object({ event: z.literal('file'), mark: z.string(), text: z.string() }),
  /** All of its tasks were skipped. */
  z.object({ event: z.literal('untouched'), name: z.string() }),
  z.object({
    event: z.literal('teardown'),
    /** Of the plays that have only hosts that the deploy did not act on. */
    passedOver: z.array(z.string()),
    /** The deploy's hosts that its inventory no longer lists. */
    unlisted: z.array(z.string()),
  }),
]);

export type Target = z.infer<typeof targetSchema>;
export type TargetEvent = z.infer<typeof targetEventSchema>;

/** The hosts of a grain's deploys, as one run changes them. */
export interface Targets {
  /** As they were when the run began. */
  deployed: Target[];
  /** No deploy has run a task, not even on the agent. */
  isUnused: boolean;
  see: (events: TargetEvent[]) => Promise<void>;
  /** For hosts that a task was kept from reaching. Teardown must not go there either. */
  leaveOut: (hosts: Target[]) => Promise<void>;
  /** `isWhole`: the run succeeded, and left out no host or task. A deploy gives its hosts as `resources`. */
  finish: (isWhole: boolean) => Promise<{ warnings: Problem[]; resources?: Resource[] }>;
}

/** The hosts on which these tasks ran. The agent's own machine is none of them. */
export function inferTargets(tasks: TaskResult[]): Json {
  const isAgent = new Map<string, boolean>();
  for (const { host, status, action, ranOn, delegatedTo } of tasks) {
    if (status === 'skipped' || /(^|\.)(gather_facts|setup)$/.test(action)) continue;
    const staysHere =
      /^(localhost|127\.0\.0\.1|::1)$/.test(host) && (ranOn !== 'managed_node' || delegatedTo !== null);
    isAgent.set(host, staysHere && isAgent.get(host) !== false);
  }
  const hosts = [...isAgent.keys()].filter((name) => !isAgent.get(name)).map((name) => ({ name }));
  return { hosts, leftBehind: [], ranOnAgent: hosts.length < isAgent.size };
}

export function openTargets(run: Run): Targets {
  const before = recordSchema.parse(run.deployment ?? { hosts: [], leftBehind: [] });
  const seen = new Map<string, Target>();
  const untouched = new Set<string>();
  const accesses = new Map<string, Access>();
  const files = { ...before.files };
  const teardowns: Extract<TargetEvent, { event: 'teardown' }>[] = [];
  const unreached: Target[] = [];
  const isSeen = (host: Target): boolean => isSame(host, seen.get(host.name));

  /** Until a deploy has succeeded, a host that it has not come to may still be one of its own. */
  function current(isComplete: boolean): z.infer<typeof recordSchema> {
    const earlier = [...before.hosts, ...before.leftBehind];
    const deployedTo = new Set(earlier.filter(isSeen).map(({ name }) => name));
    const unseen = before.hosts.filter((host) => !isSeen(host));
    const isGone = ({ name }: Target): boolean => isComplete || seen.has(name);
    const hosts = [
      ...[...seen.values()]
        .filter(({ name }) => !untouched.has(name) || deployedTo.has(name))
        .map((host) => withAccess(host, accesses.get(host.name))),
      ...unseen.filter((host) => !isGone(host)),
    ];
    const gone = unseen.filter(isGone).map((host) => withAccess(host, undefined));
    return {
      hosts,
      leftBehind: [...before.leftBehind.filter((host) => !isSeen(host)), ...gone],
      files: filesOf(
        hosts.flatMap(({ access }) => access ?? []),
        files,
      ),
    };
  }

  /** The news that a task has started may come before or after its refusal. */
  async function saveSeen(): Promise<void> {
    const hasSeenAny = seen.size > 0;
    for (const host of unreached) if (isSeen(host)) seen.delete(host.name);
    if (run.phase === 'deploy' && hasSeenAny) await run.saveDeployment(current(false));
  }

  return {
    deployed: before.hosts,
    isUnused: before.hosts.length === 0 && !before.ranOnAgent,
    async see(events) {
      for (const event of events) {
        if (event.event === 'target') seen.set(event.target.name, event.target);
        else if (event.event === 'untouched') untouched.add(event.name);
        else if (event.event === 'access') accesses.set(event.name, event.access);
        else if (event.event === 'file') files[event.mark] = event.text;
        else teardowns.push(event);
      }
      await saveSeen();
    },
    async leaveOut(hosts) {
      for (const host of hosts) unreached.push(host);
      await saveSeen();
    },
    async finish(isWhole) {
      const record = current(isWhole && run.phase === 'deploy');
      if (run.phase === 'deploy' && isWhole && before.hosts.length > 0) await run.saveDeployment(record);
      const unlisted = new Set(teardowns.flatMap((each) => each.unlisted));
      const left = [
        ...record.leftBehind,
        ...before.hosts.filter((host) => unlisted.has(host.name) && !isSeen(host)),
      ];
      const passedOver = [...new Set(teardowns.flatMap((each) => each.passedOver))];
      return {
        warnings: [
          ...(left.length > 0 && run.phase !== 'action' ? [leftBehind(left)] : []),
          ...(passedOver.length > 0 ? [notDeployed(passedOver)] : []),
        ],
        resources: run.phase === 'deploy' ? (run.dryRun ? before : record).hosts.map(asResource) : undefined,
      };
    },
  };
}

function withAccess({ name, location, addedTo }: Target, access: Access | undefined): Target {
  return { name, ...(location && { location }), ...(addedTo && { addedTo }), ...(access && { access }) };
}

function asResource({ name, location = {} }: Target): Resource {
  const attributes = Object.entries(location).map(([setting, value]) => ({ name: setting, value }));
  return { name, type: HOST_TYPE, attributes };
}

export function isSame(one: Target, other: Target | undefined): boolean {
  if (!other) return false;
  const [here, there] = [one.location, other.location];
  return !here || !there || (here.address === there.address && (here.port ?? '22') === (there.port ?? '22'));
}

function leftBehind(hosts: Target[]): Problem {
  const names = hosts.map(({ name, location: { address = name, port } = {} }) =>
    address === name && !port ? name : `${name} (${[address, port].filter(Boolean).join(':')})`,
  );
  return {
    code: 'hosts_left_behind',
    message: `What an earlier deploy did is left behind on ${listOf(names)}.`,
    hint: 'A host that the grain no longer targets may serve something else by now, so clean it up by hand.',
  };
}

function notDeployed(names: string[]): Problem {
  return {
    code: 'hosts_not_deployed',
    message: `The playbook left out ${listOf(names)}, which the deploy did not act on.`,
    hint: 'To reach other hosts, give that playbook an inventory of its own in the blueprint.',
  };
}

export function listOf(names: string[], most = MOST_NAMED): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${String(more)} more` : '');
}
