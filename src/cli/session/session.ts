import type { Client, EnvironmentRef } from '../../client/index.ts';
import { quote } from '../banner.ts';
import type { Options } from '../commands/options.ts';

/** A space on a server, which may be one that this process has started. */
export interface Session {
  client: Client;
  space: string;
  /** A local installation's. */
  directory?: string;
  close(): Promise<void>;
}

export type Installation = Required<Session>;

/** An environment, with the way to it. */
export interface Target {
  client: Client;
  path: EnvironmentRef;
  /** A local installation's. */
  directory?: string;
}

/** A command that reaches the same environment as the one that is running. */
export function commandFor(verb: string, words: string[], options: Options): string {
  const { local, url, space, tokenFile, dataDir, passEnv } = options;
  const runs = ['approve', 'retry', 'end'].includes(verb);
  const flags = { url, space, 'token-file': tokenFile, 'data-dir': dataDir, 'pass-env': runs && passEnv };
  const given = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
  return ['grainyard', verb, ...(local ? ['--local'] : []), ...words, ...given].map(quote).join(' ');
}
