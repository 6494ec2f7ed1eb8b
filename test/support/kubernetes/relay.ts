import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';
import { type Cluster, freePorts } from './cluster.ts';

/** Another address of the cluster. It refuses connections while it is closed. */
export async function startRelay(cluster: Cluster) {
  const [port] = await freePorts(1);
  const relay = createServer((socket) => {
    pipeline(socket, connect(cluster.port, '127.0.0.1'), socket, () => undefined);
  });
  const open = () => once(relay.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  await open();
  return { url: `https://127.0.0.1:${port}`, open, close: () => once(relay.close(), 'close') };
}
