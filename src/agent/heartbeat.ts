import type { Logger } from 'pino';
import type { AgentApi } from '../protocol/api.ts';
import type { Registration } from '../protocol/messages.ts';
import { repeat } from '../repeat.ts';
import type { LeaseSettings } from './lease.ts';
import type { Toolbox } from './toolbox.ts';

const TICK_MS = 1000;
const LONGEST_SURVEY_SECONDS = 5;
const SHORTEST_TERM_SECONDS = 3;

/** Reports this process now, within a second of any change, and at intervals. Stopping it signs the process off. */
export async function startHeartbeat(
  api: AgentApi,
  describe: () => Omit<Registration, 'seconds'>,
  toolbox: Toolbox,
  { leaseSeconds, offlineSeconds }: LeaseSettings,
  log: Logger,
): Promise<{ stop(): Promise<void> }> {
  const term = Math.max(leaseSeconds, SHORTEST_TERM_SECONDS);
  const surveyMs = Math.min(term / 3, LONGEST_SURVEY_SECONDS) * 1000;
  // A server may have hundreds of agents on HTTPS to answer.
  const silenceMs = offlineSeconds === undefined ? surveyMs : (term / 2) * 1000;
  let sent: string | undefined;
  let dueAt = 0;
  let surveyAt = 0;

  async function beat(): Promise<void> {
    const isDue = performance.now() >= dueAt;
    if (performance.now() >= surveyAt) {
      surveyAt = performance.now() + surveyMs - TICK_MS / 2;
      await toolbox.survey();
    }
    // Not in the first beat, which the start waits for.
    if (sent !== undefined) toolbox.askVersions();
    const report = describe();
    if (!isDue && JSON.stringify(report) === sent) return;
    await api.register({ ...report, seconds: term });
    sent = JSON.stringify(report);
    if (isDue) dueAt = performance.now() + silenceMs - TICK_MS / 2;
  }

  await beat();
  let isCutOff = false;
  async function keepBeating(): Promise<void> {
    try {
      await beat();
      if (isCutOff) log.info('the agent is connected again');
      isCutOff = false;
    } catch (error) {
      if (!isCutOff) log.warn({ cause: (error as Error).message }, 'the agent is cut off, and keeps trying');
      isCutOff = true;
    }
  }
  const beating = repeat(TICK_MS, keepBeating, log);
  return {
    async stop() {
      await beating.stop();
      toolbox.close();
      // If this fails, the report runs out by itself.
      await api.register({ ...describe(), seconds: 0 }).catch(() => undefined);
    },
  };
}
