import { Refusal } from '../../problem.ts';
import { type AgentApi, type Assignment, INVALID_RUN_TOKEN, type RunApi } from '../../protocol/api.ts';
import type { Output } from '../../protocol/messages.ts';
import { LONGEST_WAIT_SECONDS } from '../../protocol/http.ts';
import type { PodsApi } from '../../protocol/pods.ts';
import type { Connection } from './connection.ts';

/** The server limits each policy's time, but a space may have many, and they may have to wait their turn. */
const POLICY_WAIT_SECONDS = 300;

/** The HTTPS transport, for an agent that holds nothing but its token. */
export function createHttpAgentApi(connection: Connection, token: string): AgentApi & PodsApi {
  return {
    register: (process) => connection.call(token, 'register', process),
    // A run that is given just as the agent stops listening is never confirmed, and so goes back to the queue.
    claim: (request, signal) =>
      connection
        .call<Assignment | undefined>(token, 'claim', request, { signal, waitSeconds: request.waitSeconds })
        .catch(unlessAborted(signal)),
    findFinished: (ids) => connection.call(token, 'findFinished', ids),
    recover: (recovery) => connection.call(token, 'recover', recovery),
    followRuns: (claims) => connection.call(token, 'followRuns', claims),
    reportPodGone: (report) => connection.call(token, 'reportPodGone', report),
    forRun: (runToken) => createHttpRunApi(connection, runToken),
  };
}

export function createHttpRunApi(connection: Connection, token: string): RunApi {
  return {
    renew: (seconds) =>
      connection
        .call<Awaited<ReturnType<RunApi['renew']>>>(token, 'renew', seconds)
        .catch((error: unknown) => {
          if (error instanceof Refusal && error.problems[0]?.code === INVALID_RUN_TOKEN) return 'closed';
          throw error;
        }),
    waitForCancel: async (signal) =>
      (await connection
        .call<boolean>(token, 'waitForCancel', null, { signal, waitSeconds: LONGEST_WAIT_SECONDS })
        .catch(unlessAborted(signal))) ?? false,
    appendOutput: (output) => connection.call(token, 'appendOutput', encode(output)),
    report: (report) => connection.call(token, 'report', report),
    fetchSource: (treeId) => connection.download(token, 'fetchSource', treeId),
    loadState: () => connection.call(token, 'loadState'),
    saveState: (saved) => connection.call(token, 'saveState', saved),
    claimState: (claim) => connection.call(token, 'claimState', claim),
    checkPolicies: (document) =>
      connection.call(token, 'checkPolicies', document, { waitSeconds: POLICY_WAIT_SECONDS }),
    finish: ({ logEnd, ...result }) =>
      connection.call(token, 'finish', { ...result, logEnd: logEnd && encode(logEnd) }),
  };
}

function encode({ offset, data }: Output): { offset: number; data: string } {
  return { offset, data: Buffer.from(data).toString('base64') };
}

function unlessAborted(signal: AbortSignal): (error: unknown) => undefined {
  return (error) => {
    if (!signal.aborted) throw error;
  };
}
