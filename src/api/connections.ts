import type { Socket } from 'node:net';
import type { Api } from './route.ts';

const SWEEP_MS = 50;

/**
 * Node closes only the connections that are idle as it stops. One that falls idle later, or that a client has opened
 * in advance and never used, would hold the stop up for over a minute.
 */
export function closeSpareConnections(app: Api): void {
  const { server } = app;
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  app.addHook('preClose', (done) => {
    const sweep = setInterval(() => {
      server.closeIdleConnections();
      for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    }, SWEEP_MS).unref();
    server.once('close', () => {
      clearInterval(sweep);
    });
    done();
  });
}
