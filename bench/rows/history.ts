import { equal } from 'node:assert/strict';
import { connectTo } from '../database.ts';
import { addMember, compareReads, copyEnvironment, FEW, LOAD } from '../history.ts';
import type { Contender } from '../race.ts';
import { addRepository } from '../repository.ts';
import { requesting } from '../requests.ts';
import type { Bench, Row } from '../row.ts';
import { launch, SPACE, startServer } from '../server.ts';
import { shellBlueprint } from '../shell-grains.ts';

const PAGE = 50;

export const row: Row = {
  title: '100,000 stored environments against 1,000',
  async *measure(bench) {
    yield await compareReads(bench, await readsOf(bench, 1000), await readsOf(bench, 100_000));
  },
};

/** The reads that are timed, on a server that has stored that many. */
async function readsOf(bench: Bench, total: number) {
  const server = await startServer(bench);
  await addRepository(bench, server, { 'blueprints/chain.yaml': shellBlueprint(3, 'chain') });
  await launch(server, 'chain');
  await copyEnvironment((await connectTo(bench, server)).client, total);
  const [admin, member] = [server.token, await addMember(server)];

  const read = <Reply>(token: string, path: string, check: (reply: Reply) => void): Contender =>
    requesting(
      `${total} stored`,
      { ...LOAD, token, url: `${server.url}${SPACE}/environments${path}` },
      check,
    );
  const get = (token: string): Contender => read<{ id: string }>(token, '/e1', ({ id }) => equal(id, 'e1'));
  const list = (token: string, query = ''): Contender =>
    read<unknown[]>(token, query, ({ length }) => equal(length, PAGE));
  const page = (token: string, count: number, query = ''): Contender =>
    read<{ environment_list: unknown[]; paging_info: { full_count: number } }>(
      token,
      `/v2${query}`,
      (reply) => {
        equal(reply.environment_list.length, PAGE);
        equal(reply.paging_info.full_count, count);
      },
    );
  return {
    get: get(admin),
    list: list(admin),
    'list, active only': list(admin, '?active_only=true'),
    'list v2': page(admin, total),
    'list v2, Active': page(admin, FEW, '?status=Active'),
    'list v2, by name': page(admin, FEW, '?name=checkout'),
    'list v2, by label': page(admin, FEW, '?labels=team:payments'),
    "list v2, by a label's key": page(admin, FEW, '?labels=audited'),
    'get as a member': get(member),
    'list as a member': list(member),
    'list v2 as a member': page(member, FEW),
  };
}
