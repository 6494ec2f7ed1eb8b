import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ZodError } from 'zod';
import { identifyAgent } from '../../agents/tokens.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { parseStored, stringifyStored } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { type AgentApi, type RunApi, Unavailable } from '../../protocol/api.ts';
import { CALLS_PATH, describeMismatch, LONGEST_WAIT_SECONDS, VERSION_HEADER } from '../../protocol/http.ts';
import { MAX_POLICY_INPUT_BYTES, MAX_STATE_BYTES, PROTOCOL_VERSION } from '../../protocol/messages.ts';
import { createAgentApi } from '../../runs/agent-api.ts';
import { createAdmit, createPodsApi } from '../../runs/pods.ts';
import { createRemoteRunApi } from '../../runs/remote.ts';
import { findHeldRun } from '../../runs/store/leases.ts';
import { bearerOf } from '../guard/authenticate.ts';
import type { Api } from '../route.ts';
import type { Waits } from '../waits.ts';

const MIB = 2 ** 20;

/** The most that a call's body may hold once it is unpacked. JSON's escapes make a state larger. */
const BODY_LIMITS: Partial<Record<string, number>> = {
  ...{ saveState: 2 * MAX_STATE_BYTES, recover: 2 * MAX_STATE_BYTES, finish: 2 * MAX_STATE_BYTES },
  report: 32 * MIB,
  checkPolicies: 2 * MAX_POLICY_INPUT_BYTES + MIB,
};

/** Each call checks its own message. */
type Call = (message: never, signal: () => AbortSignal) => unknown;

const ofAgent = (api: AgentApi, name: string): Record<string, Call> => ({
  identify: () => name,
  register: api.register,
  claim: (request, signal) => api.claim(request, signal()),
  findFinished: api.findFinished,
  recover: api.recover,
});

const ofRun = (api: RunApi): Record<keyof RunApi, Call> => ({
  ...api,
  waitForCancel: (_, signal) => api.waitForCancel(signal()),
  fetchSource: (treeId) => Readable.from(api.fetchSource(treeId)),
});

const AGENT_CALLS = [
  'identify',
  'register',
  'claim',
  'findFinished',
  'recover',
  'followRuns',
  'reportPodGone',
];
const RUN_CALLS: (keyof RunApi)[] = [
  ...(['renew', 'waitForCancel', 'appendOutput', 'report', 'fetchSource'] as const),
  ...(['loadState', 'saveState', 'claimState', 'checkPolicies', 'finish'] as const),
];

/** The server's end of the HTTPS transport. A plugin of its own, because its tokens and bodies are not the API's. */
export function agentProtocolRoutes(context: DatabaseContext, waits: Waits): (app: Api) => Promise<void> {
  const authorized = new WeakMap<FastifyRequest, Record<string, Call>>();

  async function authorize(name: string, token: string): Promise<Record<string, Call>> {
    if (!AGENT_CALLS.includes(name)) {
      const run = await findHeldRun(context.db, token);
      return { ...ofRun(createRemoteRunApi(context, token, run)), admit: createAdmit(context, token, run) };
    }
    const agent = await identifyAgent(context.db, token);
    const api = createAgentApi(context, agent, () => identifyAgent(context.db, token));
    return { ...ofAgent(api, agent), ...createPodsApi(context, agent) };
  }

  async function answer(name: string, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const call = authorized.get(request)?.[name];
    try {
      const result = await call?.(request.body as never, () => waits(reply, LONGEST_WAIT_SECONDS));
      if (result instanceof Readable) return await reply.type('application/gzip').send(result);
      return await reply.type('application/json').send(stringifyStored(result));
    } catch (error) {
      throw inApiTerms(error);
    }
  }

  return (app) => {
    app.removeAllContentTypeParsers();
    app.addContentTypeParser(
      'application/json',
      { parseAs: 'string' },
      (_request: FastifyRequest, text: string) =>
        Promise.resolve(text)
          .then(parseStored)
          .catch(() => {
            throw new Refusal('malformed', { code: 'invalid_json', message: 'The body is not valid JSON.' });
          }),
    );
    app.addHook('preParsing', (request, _reply, payload, done) => {
      done(null, request.headers['content-encoding'] === 'gzip' ? unpack(payload) : payload);
    });
    app.addHook('onSend', (_request, reply, payload, done) => {
      reply.header(VERSION_HEADER, PROTOCOL_VERSION);
      done(null, payload);
    });

    for (const name of [...AGENT_CALLS, ...RUN_CALLS, 'admit']) {
      app.post<{ Params: { version: string } }>(
        `${CALLS_PATH}/:version/${name}`,
        {
          config: { permission: 'agent' },
          schema: { hide: true },
          bodyLimit: BODY_LIMITS[name] ?? MIB,
          // Before the body is read, which may be large.
          async onRequest(request) {
            authorized.set(request, await authorize(name, bearerOf(request) ?? ''));
            const version = Number(request.params.version);
            if (version !== PROTOCOL_VERSION)
              throw new Refusal('conflict', {
                code: 'protocol_mismatch',
                message: describeMismatch(version),
              });
          },
        },
        (request, reply) => answer(name, request, reply),
      );
    }
    return Promise.resolve();
  };
}

/** Fastify holds the count of the bytes that arrived against the request's Content-Length. */
function unpack(payload: Readable): Readable {
  const unpacked = Object.assign(createGunzip(), { receivedEncodedLength: 0 });
  payload.on('data', ({ length }: Buffer) => (unpacked.receivedEncodedLength += length));
  return payload.on('error', (error) => unpacked.destroy(error)).pipe(unpacked);
}

function inApiTerms(error: unknown): unknown {
  if (error instanceof Unavailable) return error.cause;
  if (!(error instanceof ZodError)) return error;
  const problems = error.issues.slice(0, 10).map(({ path, message }) => ({
    code: 'invalid_message',
    message: `The agent sent an invalid "${path.join('.').slice(0, 200)}": ${message}`,
  }));
  return new Refusal('malformed', problems);
}
