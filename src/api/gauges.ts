import { Gauge, Registry } from 'prom-client';
import { listAgents } from '../agents/processes.ts';
import type { Queries } from '../db/database.ts';
import { countByStatus, type Counts, measureQueues } from '../environments/store/census.ts';

const HISTORY_MS = 60_000;

/** Gives a function that reads the installation's figures, which are the same from every server. */
export function createGauges(queries: Queries): () => Promise<Registry> {
  let history: { counts: Counts; at: number } | undefined;

  return async () => {
    if (!history || performance.now() - history.at > HISTORY_MS)
      history = { counts: await countByStatus(queries, 'closed'), at: performance.now() };
    const closed = history.counts;
    const open = await countByStatus(queries, 'open');
    const queues = await measureQueues(queries);
    const agents = await listAgents(queries);

    const registry = new Registry();
    const gauge = (name: string, help: string, label: string): Gauge =>
      new Gauge({ name: `grainyard_${name}`, help, labelNames: [label], registers: [registry] });
    for (const subject of ['environments', 'runs'] as const) {
      const stored = gauge(subject, `Stored ${subject}.`, 'status');
      for (const { status, count } of [...open[subject], ...closed[subject]]) stored.set({ status }, count);
    }

    const depth = gauge('queue_depth', 'Queued runs.', 'agent');
    const oldest = gauge('queue_oldest_wait_seconds', 'How long the oldest queued run has waited.', 'agent');
    const connected = gauge('agent_processes', 'Connected processes.', 'agent');
    const slots = gauge('agent_slots', 'Runs that the connected processes can hold at once.', 'agent');
    const busy = gauge('agent_busy_slots', 'Slots in use.', 'agent');
    for (const agent of new Set([...agents.map(({ name }) => name), ...queues.map((queue) => queue.agent)])) {
      const queue = queues.find((each) => each.agent === agent);
      const processes = agents.find(({ name }) => name === agent)?.processes ?? [];
      depth.set({ agent }, queue?.depth ?? 0);
      oldest.set({ agent }, queue?.oldestSeconds ?? 0);
      connected.set({ agent }, processes.length);
      slots.set(
        { agent },
        processes.reduce((sum, each) => sum + each.slots, 0),
      );
      busy.set(
        { agent },
        processes.reduce((sum, each) => sum + each.busy, 0),
      );
    }
    return registry;
  };
}
