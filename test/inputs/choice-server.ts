import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const REGIONS = {
  aws: [
    { id: 'eu-west-1', name: 'Ireland' },
    { id: 'us-east-1', name: 'Virginia' },
  ],
  azure: [{ id: 'westeurope', name: 'Netherlands' }],
};

/** Lists regions by cloud, and finds hosts only when it is asked for some. */
export async function startChoiceServer() {
  const requests: { url?: string; authorization?: string }[] = [];
  const server = createServer(({ url, headers: { authorization } }, reply) => {
    requests.push({ url, authorization });
    const { pathname, searchParams } = new URL(url ?? '', 'http://source');
    const [, kind, cloud = ''] = pathname.split('/');
    const search = searchParams.get('q');
    const send = (items: object[]) => reply.end(JSON.stringify({ items }));
    if (kind === 'regions') send(REGIONS[cloud] ?? []);
    else if (kind === 'hosts')
      send(['web1', 'web2', 'db1'].filter((id) => search && id.includes(search)).map((id) => ({ id })));
    else if (kind === 'echo') send([{ id: 'fine' }, { id: authorization }]);
    else if (kind === 'huge') send([{ id: 'x'.repeat(3 * 2 ** 20) }]);
    else if (kind === 'moved') reply.writeHead(302, { location: '/regions/aws' }).end();
    else if (kind === 'slow') reply.write('{');
    else reply.writeHead(401).end(authorization);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    requests,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
