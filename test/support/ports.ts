import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** The kernel gives no port below this to an outgoing connection, or to a listener on port 0. */
const FIRST_EPHEMERAL = 32_768;

const given = new Set<number>();

/** For a program that must be told its port. Other tests' sockets cannot take it while that program starts. */
export async function freePort(): Promise<number> {
  const port = randomInt(10_000, FIRST_EPHEMERAL);
  if (given.has(port)) return freePort();
  given.add(port);
  const server = createServer().listen(port, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return port;
}
