import { once } from 'node:events';
import { Agent, get, type IncomingMessage } from 'node:http';
import type { Contender } from './race.ts';

interface Load {
  url: string;
  token?: string;
  count: number;
  connections: number;
}

/** Sends that many GETs. All must get the same reply, which goes to `check`. */
export function requesting<Reply>(name: string, load: Load, check: (reply: Reply) => void): Contender {
  const { url, token, count, connections } = load;
  return {
    name,
    async run() {
      // Not `fetch`, which would take as much of the machine as the server does.
      const agent = new Agent({ keepAlive: true });
      const headers = token ? { authorization: `Bearer ${token}` } : {};
      let first: Buffer | undefined;
      let left = count;
      async function keepAsking(): Promise<void> {
        while (left-- > 0) {
          const [response] = (await once(get(url, { agent, headers }), 'response')) as [IncomingMessage];
          const chunks: Buffer[] = [];
          await once(
            response.on('data', (chunk: Buffer) => chunks.push(chunk)),
            'end',
          );
          const body = Buffer.concat(chunks);
          if (response.statusCode !== 200 || !body.equals((first ??= body)))
            throw new Error(`GET ${url} gave an unexpected reply: ${body.toString()}`);
        }
      }
      await Promise.all(Array.from({ length: connections }, keepAsking)).finally(() => agent.destroy());
      return async () => check(JSON.parse(String(first)) as Reply);
    },
  };
}
