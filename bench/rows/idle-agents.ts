import { equal } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { pino } from 'pino';
import { startHeartbeat } from '../../src/agent/heartbeat.ts';
import { createHttpAgentApi } from '../../src/agent/http/agent-api.ts';
import { connect } from '../../src/agent/http/connection.ts';
import { type AgentRuntime, createRuntime } from '../../src/agent/runtime.ts';
import { createSlots } from '../../src/agent/slots.ts';
import { createToolbox } from '../../src/agent/toolbox.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { PROTOCOL_VERSION } from '../../src/protocol/messages.ts';
import { familyOf } from '../cpu.ts';
import { peakSize, resetPeak } from '../memory.ts';
import type { Row } from '../row.ts';
import { type Server, startServer } from '../server.ts';

const AGENTS = 500;
const SECONDS = 60;
const log = pino({ level: 'warn' });

export const row: Row = {
  title: `${AGENTS} idle agents`,
  async *measure(bench) {
    const server = await startServer(bench, undefined, { GRAINYARD_CONCURRENCY: '0' });
    const defaults = { ...readSettings({}, {}), dataDir: await bench.folder(), runTimeoutSeconds: 1 };
    const runtime = await createRuntime({ ...defaults, warm: false, env: process.env }, log);
    resetPeak(server.pid);
    const sizeBefore = peakSize(server.pid);
    const stops: (() => Promise<unknown>)[] = [];
    bench.defer(() => Promise.all(stops.map((stop) => stop())));
    for (let number = 0; number < AGENTS; number++)
      stops.push(await startIdleAgent(server, runtime, `agent-${number}`));
    await delay(SECONDS * 500);

    const before = ticksOf(server);
    await delay(SECONDS * 1000);
    const [own, all] = ticksOf(server).map((ticks, index) => (ticks - Number(before[index])) / 100 / SECONDS);
    const growth = peakSize(server.pid) - sizeBefore;
    const agents = await server.call<{ status: string }[]>('GET', '/api/settings/agents');
    equal(agents.filter(({ status }) => status === 'active').length, AGENTS);
    yield {
      name: `over ${SECONDS} s`,
      details: [`the server had ${sizeBefore.toFixed(0)} MB before`],
      figures: [
        { name: "growth of the server's peak RSS, MB", value: growth, atMost: 150 },
        { name: 'cores, the server', value: Number(own), atMost: 0.1 },
        { name: 'cores, with its Postgres', value: Number(all) },
      ],
    };
  },
};

/** The server's own, and those of all under it. */
function ticksOf({ pid }: Server): number[] {
  const family = familyOf(pid).map(({ ticks }) => ticks);
  return [Number(family[0]), family.reduce((sum, ticks) => sum + ticks)];
}

/** An agent's real loops and connections. They share one process, since 500 would not fit the machine. */
async function startIdleAgent(
  server: Server,
  runtime: AgentRuntime,
  name: string,
): Promise<() => Promise<unknown>> {
  const { token } = await server.call<{ token: string }>('POST', '/api/settings/agents', { name });
  const connection = connect(server.url, {});
  const api = createHttpAgentApi(connection, token);
  const self = {
    ...({ protocolVersion: PROTOCOL_VERSION, isolation: runtime.isolationMode } as const),
    ...{ id: randomUUID(), host: name, pid: 1, version: '', slots: 1, busy: 0, draining: false },
    ...{ tools: [], missingKinds: [] },
  };
  const loops = [
    await startHeartbeat(api, () => self, createToolbox({}), runtime, log),
    createSlots(api, runtime, 1, () => [], log).start(),
  ];
  return () => Promise.all(loops.map((loop) => loop.stop())).then(() => connection.close());
}
