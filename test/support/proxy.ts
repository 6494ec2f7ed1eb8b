import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** About when Postgres's keepalives would find a silent client gone. The proxy's own kernel answers those. */
const LINGER_MS = 20_000;

/** What Postgres ends a reply with once no transaction is open. */
const IDLE = 'Z\0\0\0\x05I';

export type DatabaseProxy = Awaited<ReturnType<typeof startProxy>>;

/** Stands between a process and a Postgres or a server on loopback, to cut its connections. */
export async function startProxy(target: () => string) {
  const sockets = new Set<Socket>();
  const links = new Set<{ client: Socket; upstream: Socket }>();
  let state: 'open' | 'refusing' | 'silent' = 'open';
  let loseCommitWhen: RegExp | undefined;
  let onSent: ((sql: string) => void) | undefined;

  function track(socket: Socket) {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  }

  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    track(client);
    if (state === 'refusing') return client.resetAndDestroy();
    if (state === 'silent') return client.resume();
    const upstream = track(
      connect({ host: '127.0.0.1', port: Number(new URL(target()).port), noDelay: true }),
    );
    const link = { client, upstream };
    links.add(link);
    client.pipe(upstream).pipe(client);
    client.on('close', () => links.delete(link) && upstream.destroy());
    upstream.on('close', () => links.delete(link) && client.end());

    let isMarked = false;
    client.on('data', (data) => {
      onSent?.(data.toString());
      isMarked ||= loseCommitWhen?.test(data.toString()) ?? false;
    });
    upstream.prependListener('data', (data) => {
      if (!isMarked || !loseCommitWhen || !data.includes(IDLE)) return;
      loseCommitWhen = undefined;
      client.resetAndDestroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(target());
  url.port = String((server.address() as AddressInfo).port);

  return {
    url: url.href,
    /** Resets every connection, and each new one. */
    refuse() {
      state = 'refusing';
      for (const { client } of links) {
        // A socket that is already closing cannot be reset.
        if (client.writableEnded) client.destroy();
        else client.resetAndDestroy();
      }
    },
    /** Drops everything and tells neither end. The connections that it meets stay dead after `mend`. */
    silence() {
      state = 'silent';
      for (const { client, upstream } of links) {
        client.unpipe().resume();
        upstream.unpipe().resume();
        setTimeout(() => upstream.destroy(), LINGER_MS).unref();
      }
      links.clear();
    },
    /** The same, from the moment that such SQL is sent. */
    silenceAt(sql: RegExp) {
      return new Promise<void>((resolve) => {
        onSent = (sent) => sql.test(sent) && resolve(this.silence());
      });
    },
    mend() {
      state = 'open';
    },
    /** The next transaction that sends such SQL commits, but its client sees a reset. Gives whether that has happened. */
    loseCommitReply(sql: RegExp) {
      loseCommitWhen = sql;
      return () => loseCommitWhen === undefined;
    },
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
