import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Refusal } from '../../problem.ts';
import { Unavailable } from '../../protocol/api.ts';
import { type AgentOptions, type RunningAgent, startAgent } from '../agent.ts';
import { startKubernetesAgent } from '../kubernetes/agent.ts';
import { createHttpAgentApi } from './agent-api.ts';
import { connect } from './connection.ts';

const PAUSE_MS = 1000;

export interface RemoteSettings {
  server: string;
  agentToken: string;
  offlineSeconds: number;
  /** If given, it must be the token's. */
  name?: string;
  /** With this file, each run gets a Kubernetes Job. */
  kubernetesConfig?: string;
}

/** Starts an agent that only dials out. It waits for a server that is not up yet. Its token says what its name is. */
export async function startRemoteAgent(
  options: Omit<AgentOptions, 'name'> & RemoteSettings,
  log: Logger,
): Promise<RunningAgent> {
  const connection = connect(options.server, options.env);
  try {
    const name = await callWhenUp(() => connection.call<string>(options.agentToken, 'identify'), log);
    if (name !== (options.name ?? name)) {
      const message = `The token is that of the agent "${name}", and --name says "${String(options.name)}".`;
      throw new Refusal('invalid', { code: 'invalid_setting', message, hint: 'Leave --name out.' });
    }
    const api = createHttpAgentApi(connection, options.agentToken);
    const agent = await (options.kubernetesConfig === undefined
      ? startAgent(api, { ...options, name }, log)
      : startKubernetesAgent(api, { ...options, name }, options.kubernetesConfig, log));
    return { ...agent, stop: () => agent.stop().finally(() => connection.close()) };
  } catch (error) {
    await connection.close();
    throw error;
  }
}

/** Makes a process's first call, waiting for a server that is not up. A bad certificate will not mend itself. */
export async function callWhenUp<Reply>(call: () => Promise<Reply>, log: Logger): Promise<Reply> {
  for (let told = ''; ;) {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      const { code = '' } = (error.cause ?? {}) as NodeJS.ErrnoException;
      if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
        const hint =
          'Give the server GRAINYARD_TLS_CERT and GRAINYARD_TLS_KEY, or put a proxy with TLS in front of it.';
        throw new Refusal('invalid', {
          code: 'tls_failed',
          message: 'That port of the server does not speak HTTPS.',
          hint,
        });
      }
      if (/CERT|SIGNATURE|ERR_SSL/.test(code)) {
        const hint =
          "Check the server's address. For a private CA, name its certificate in NODE_EXTRA_CA_CERTS.";
        throw new Refusal('invalid', { code: 'tls_failed', message: error.message, hint });
      }
      if (told !== error.message) log.warn(`Waiting for the server. ${(told = error.message)}`);
    }
    await delay(PAUSE_MS);
  }
}
