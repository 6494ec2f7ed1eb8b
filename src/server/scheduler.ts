import type { Logger } from 'pino';
import { fireSchedules } from '../environments/commands/schedules.ts';
import type { ServerContext } from '../environments/context.ts';
import { repeat } from '../repeat.ts';
import { attachWorkflows } from '../workflows/triggers/attach.ts';
import { fireCrons } from '../workflows/triggers/crons.ts';
import { startFirings } from '../workflows/triggers/starter.ts';

const PAUSE_MS = 2000;

/** Starts what nobody asks for. Thousands may be due at once, so this is kept apart from the sweep and its leases. */
export function startScheduler(
  context: ServerContext,
  checkForRestore: () => Promise<void>,
  log: Logger,
): { stop: () => Promise<void> } {
  const stopping = new AbortController();
  const afterCheck = (work: () => Promise<void>) => () => checkForRestore().then(work);
  const loops = [
    repeat(
      PAUSE_MS,
      afterCheck(() => fireSchedules(context, log, stopping.signal)),
      log,
    ),
    // A workflow that has just been disabled loses its schedules before any of them fires.
    repeat(
      PAUSE_MS,
      afterCheck(() => attachWorkflows(context).finally(() => fireCrons(context))),
      log,
    ),
    startFirings(context, log),
  ];
  return {
    async stop() {
      stopping.abort();
      await Promise.all(loops.map(({ stop }) => stop()));
    },
  };
}
