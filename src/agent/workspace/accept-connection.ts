import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Launched } from './launch.ts';

/** An agent that is killed during a meeting leaves such a file. */
export const SOCKET_SUFFIX = '.socket';

export interface Forked extends Launched {
  /** Stops waiting for it to end. */
  hangUp: () => void;
}

/**
 * Listens in the directory until a new supervisor has connected its three streams. Each starts with the token and the
 * stream's number, because Landlock before ABI 9 lets a run connect to a socket in a hidden folder.
 */
export async function acceptConnection(
  directory: string,
  invite: (
    address: { socket: string; token: string },
    connected: Promise<Forked>,
  ) => Promise<Forked | undefined>,
): Promise<Forked | undefined> {
  const token = randomUUID();
  const strangers = new Set<Socket>();
  const streams = new Map<string, Socket>();
  function hangUp(): void {
    for (const socket of streams.values()) socket.destroy();
  }
  // A connection that cannot be accepted is one that never came.
  const server = createServer().on('error', () => undefined);
  const connected = new Promise<Forked>((resolve) => {
    function greet(socket: Socket): void {
      const greeting = String(socket.read(token.length + 1));
      if (!greeting.startsWith(token)) return;
      strangers.delete(socket);
      streams.set(greeting.slice(token.length), socket);
      const [requests, frames, errors] = ['0', '1', '2'].map((number) => streams.get(number));
      if (!requests || !frames || !errors) return;
      const lastWords = text(errors).catch(() => '');
      const ended = lastWords.then((words) => ({ started: true, lastWords: words }));
      resolve({ requests, frames, ended, hangUp });
    }
    server.on('connection', (socket) => {
      strangers.add(socket.on('error', () => undefined));
      socket.once('readable', () => {
        greet(socket);
      });
    });
  });
  // A socket's own path fails past about 100 bytes.
  const folder = openSync(directory, 'r');
  const name = `${randomUUID()}${SOCKET_SUFFIX}`;
  let launched: Forked | undefined;
  try {
    await once(server.listen(`/proc/self/fd/${String(folder)}/${name}`), 'listening');
    launched = await invite({ socket: name, token }, connected);
    return launched;
  } finally {
    server.close();
    for (const socket of strangers) socket.destroy();
    if (!launched) hangUp();
    closeSync(folder);
  }
}
