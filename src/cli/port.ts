import { once } from 'node:events';
import { createServer } from 'node:net';
import { Refusal } from '../problem.ts';

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
};

/** Tries the address, so that a refusal comes before the database has been started for nothing. */
export async function requireFreePort(host: string, port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), 'listening');
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Refusal('conflict', {
      code: 'cannot_listen',
      message: `Cannot listen on ${host} port ${String(port)}: ${CAUSES[code] ?? message}.`,
      hint: 'Choose another with --port or --host.',
    });
  }
  await once(probe.close(), 'close');
}
