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

/** Listens in the directory until a new supervisor has connected its three streams. */
export async function meet(
  directory: string,
  invite: (socket: string, connected: Promise<Forked>) => Promise<Forked | undefined>,
): Promise<Forked | undefined> {
  const sockets: Socket[] = [];
  function hangUp(): void {
    for (const socket of sockets) socket.destroy();
  }
  // A connection that cannot be accepted is one that never came.
  const server = createServer().on('error', () => undefined);
  const connected = new Promise<Forked>((resolve) => {
    server.on('connection', (socket) => {
      sockets.push(socket.on('error', () => undefined));
      const [requests, frames, errors] = sockets;
      if (!requests || !frames || !errors) return;
      const lastWords = text(errors).catch(() => '');
      const ended = lastWords.then((words) => ({ started: true, lastWords: words }));
      resolve({ requests, frames, ended, hangUp });
    });
  });
  // A socket's own path fails past about 100 bytes.
  const folder = openSync(directory, 'r');
  const name = `${randomUUID()}${SOCKET_SUFFIX}`;
  let launched: Forked | undefined;
  try {
    await once(server.listen(`/proc/self/fd/${String(folder)}/${name}`), 'listening');
    launched = await invite(name, connected);
    return launched;
  } finally {
    server.close();
    if (!launched) hangUp();
    closeSync(folder);
  }
}
