import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Refusal } from '../problem.ts';
import { type AgentApi, type Assignment, Unavailable } from '../protocol/api.ts';
import { LONGEST_WAIT_SECONDS } from '../protocol/http.ts';
import type { ClaimRequest } from '../protocol/messages.ts';
import { type LeaseSettings, retryWhileUnavailable, termOf } from './lease.ts';
import { type Claimed, executeAndReport } from './report-run.ts';
import type { AgentRuntime } from './runtime.ts';

/** A claim on the database is asked anew this often, since no server may be up to remind it of a back-off's end. */
const WAIT_SECONDS = 1;
const PAUSE_MS = 1000;

export interface Slots {
  /** Claims a run whenever a slot is free. Stopping it lets the runs under way finish. */
  start: () => { stop: () => Promise<void> };
  busy: () => number;
  /** Aborts, with the refusal, once the server will give this process no more runs. */
  turnedAway: AbortSignal;
  /** The runs that are under way, or whose files are being removed. */
  inHand: ReadonlySet<string>;
}

export function createSlots(
  api: AgentApi,
  runtime: AgentRuntime,
  count: number,
  missingKinds: () => string[],
  log: Logger,
): Slots {
  const inHand = new Set<string>();
  const underWay = new Set<Promise<void>>();
  const turnedAway = new AbortController();
  const freed = new EventEmitter();
  let busy = 0;

  /** The slot is free as soon as the result is stored, while the run's files may still be being removed. */
  async function occupy(claimed: Claimed): Promise<void> {
    const { id } = claimed.assignment;
    let removal = Promise.resolve();
    busy += 1;
    inHand.add(id);
    await executeAndReport(
      api,
      claimed,
      runtime,
      (work) => void (removal = work.catch(() => undefined)),
      log,
    );
    busy -= 1;
    freed.emit('slot');
    await removal;
    inHand.delete(id);
  }

  async function fillSlots(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !turnedAway.signal.aborted) {
      if (busy >= count) await once(freed, 'slot');
      const request = { isolation: runtime.isolationMode, missingKinds: missingKinds() };
      const claimed = await claimNext(api, request, runtime, { signal, turnedAway, log });
      if (!claimed) continue;
      const running = occupy(claimed).finally(() => underWay.delete(running));
      underWay.add(running);
    }
    await Promise.all(underWay);
  }

  return {
    inHand,
    turnedAway: turnedAway.signal,
    busy: () => busy,
    start() {
      const stopping = new AbortController();
      const filling = fillSlots(stopping.signal);
      return {
        stop() {
          stopping.abort();
          return filling;
        },
      };
    },
  };
}

/** Undefined if there is no run in time, or the claim failed. Aborts `turnedAway` if no later one will work. */
export function claimNext(
  api: AgentApi,
  request: Pick<ClaimRequest, 'isolation' | 'missingKinds'>,
  settings: LeaseSettings,
  { signal, turnedAway, log }: { signal: AbortSignal; turnedAway: AbortController; log: Logger },
): Promise<Claimed | undefined> {
  return claim(api, request, settings, signal).catch(async (error: unknown) => {
    if (isFinal(error)) turnedAway.abort(error);
    else if (!(error instanceof Unavailable)) log.error({ err: error }, 'a run could not be claimed');
    await delay(PAUSE_MS, undefined, { signal }).catch(() => undefined);
    return undefined;
  });
}

function isFinal(error: unknown): boolean {
  return (
    error instanceof Refusal &&
    (error.reason === 'unauthorized' || error.problems[0]?.code === 'protocol_mismatch')
  );
}

/** A claim whose reply was lost may have gone through, so it is repeated with its key for as long as its lease would last. */
async function claim(
  api: AgentApi,
  abilities: Pick<ClaimRequest, 'isolation' | 'missingKinds'>,
  { leaseSeconds, offlineSeconds }: LeaseSettings,
  signal: AbortSignal,
): Promise<Claimed | undefined> {
  const term = termOf(leaseSeconds);
  const waitSeconds = offlineSeconds === undefined ? WAIT_SECONDS : LONGEST_WAIT_SECONDS;
  const request = { ...abilities, key: randomUUID(), leaseSeconds: term, offlineSeconds, waitSeconds };
  const giveUpAt = performance.now() + (waitSeconds + term) * 1000;
  const mayRetry = (): boolean => !signal.aborted && performance.now() < giveUpAt;

  for (;;) {
    let askedAt = 0;
    const ask = (): Promise<Assignment | undefined> => {
      askedAt = performance.now();
      return api.claim(request, signal);
    };
    const assignment = await retryWhileUnavailable(ask, mayRetry);
    if (!assignment) return undefined;
    const leasedAt = askedAt + assignment.waitedMs;
    // A slow reply uses up the lease as the agent counts it. Asking again starts it afresh.
    const isFresh = performance.now() - leasedAt < (term * 1000) / 2;
    if (isFresh || !assignment.isConfirmed || signal.aborted || askedAt > giveUpAt)
      return { assignment, leasedAt };
  }
}
