import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, shellGrain } from '../support/client.ts';
import { FAILURE, startStage } from './live.ts';

// Random graphs follow one another in an environment. A model of the world, which knows only what the runs were told
// to do, judges each run. SEQUENCES=1000 runs more of them, and SEQUENCES_SEED=2 others.

const { server, agent } = await startStage();
const SLOTS = 5;
const oneIn = (n: number) => fc.nat(n - 1).map((drawn) => drawn === n - 1);

const graphs = fc.shuffledSubarray([...Array(SLOTS).keys()], { minLength: 2 }).chain((slots) =>
  fc.tuple(
    ...slots.map((slot, index) =>
      fc.record({
        slot: fc.constant(slot),
        needs: fc.subarray(slots.slice(0, index), { maxLength: Math.min(index, 2) }),
        ...{ isRenamed: oneIn(4), isAnsible: oneIn(6), isOff: oneIn(8), version: fc.nat(1) },
      }),
    ),
  ),
);

const requests = fc.oneof(
  { weight: 5, arbitrary: fc.record({ graph: graphs }) },
  fc.record({ kind: fc.constantFrom('update', 'update', 'preview'), back: fc.nat(), review: oneIn(3) }),
  fc.constantFrom({ kind: 'reconcile' }, { kind: 'reconcile' }, { kind: 'drift_check' }),
);

/** Each run carries a mark: the thing that it makes, and the things which that one uses. */
function blueprintOf(graph) {
  const at = (slot: number) => graph.find((grain) => grain.slot === slot);
  const nameOf = ({ slot, isRenamed }) => `${isRenamed ? 'r' : 'g'}${slot}`;
  // Only shell grains have `moved-from`, so an Ansible grain with another name makes another thing.
  const thingOf = ({ slot, isAnsible, isRenamed }) => `${slot}${isAnsible ? 'ab'[Number(isRenamed)] : 's'}`;
  const grains = graph.map((grain) => {
    const needs = grain.needs.map(at);
    const mark = [
      'mark',
      thingOf(grain),
      ...needs.filter(({ isOff }) => !isOff).map(thingOf),
      `v${grain.version}`,
    ].join('_');
    const step = { source: { store: 'assets', path: 'site.yaml' }, inputs: { mark } };
    const definition = grain.isAnsible
      ? ansibleGrain('', { ...step, 'on-destroy': step })
      : shellGrain(mark, { destroy: mark });
    return [
      nameOf(grain),
      {
        ...definition,
        'depends-on': needs.map(nameOf).join(', ') || undefined,
        'moved-from': grain.isAnsible ? undefined : nameOf({ ...grain, isRenamed: !grain.isRenamed }),
        when: grain.isOff ? 'false' : undefined,
      },
    ];
  });
  const things = graph.filter(({ isOff }) => !isOff).map(thingOf);
  return { text: blueprint({ grains: Object.fromEntries(grains) }), things, listed: graph.map(thingOf) };
}

test(
  'after any sequence of operations, failures and cancels, ending destroys what is deployed, once and in order',
  { timeout: 3_600_000 },
  async () => {
    const space = await server.createSpace({ 'site.yaml': '' });
    const seen = new Set<string>();
    let launches = 0;

    const scenario = fc.record({
      first: graphs,
      later: fc.array(requests, { minLength: 2, maxLength: 5 }),
      picks: fc.infiniteStream(fc.nat()),
    });
    await fc.assert(
      fc.asyncProperty(scenario, async ({ first, later, picks }) => {
        const pick = (size: number) => picks.next().value % size;
        const named = `${space.path}/environments/by-name/e${launches++}`;
        function put(graph) {
          const { text, listed: things } = blueprintOf(graph);
          for (const thing of things) listed.add(thing);
          return server.request('PUT', named, {
            base64_standalone_blueprint: btoa(text),
            allow_removal: true,
          });
        }
        /** What may exist, and what each of those may be using. */
        const world = new Map<string, string[]>();
        const wanted = new Map<number, string[]>();
        const listed = new Set<string>();
        const story: string[] = [];

        function judge(run, succeeds: boolean, kind: string) {
          const [, thing, ...uses] = /mark_\w+(?=_v)/.exec(JSON.stringify(run.spec.job))[0].split('_');
          story.push(`${run.phase} ${run.grain} ${thing} ${succeeds}`);
          if (run.spec.dryRun) return;
          if (run.phase === 'deploy') {
            expect(
              uses.filter((other) => !world.has(other)),
              story.join('\n'),
            ).toEqual([]);
            world.set(thing, succeeds ? uses : [...uses, ...(world.get(thing) ?? [])]);
            return;
          }
          expect(world.has(thing), story.join('\n')).toBe(true);
          const users = [...world].filter(([, used]) => used.includes(thing));
          // A grain of another kind can take its place only once it has gone.
          const isReplaced = [...listed].some((other) => other !== thing && other[0] === thing[0]);
          if (kind === 'end' || !isReplaced) expect(users, story.join('\n')).toEqual([]);
          if (!succeeds) return;
          world.delete(thing);
          for (const [user, used] of users)
            world.set(
              user,
              used.filter((other) => other !== thing),
            );
        }

        async function carryOut(id: string) {
          function cancel() {
            story.push('cancel');
            return server.request('POST', `${environment.path}/operations/${id}/cancel`);
          }
          for (;;) {
            const operation = await server.call('GET', `${environment.path}/operations/${id}`);
            seen.add(`${operation.kind} ${operation.status}`);
            if (operation.finished_at) return operation;
            const queued = (await environment.runs()).filter(({ status }) => status === 'queued');
            if (pick(16) === 15) await cancel();
            else if (operation.status === 'awaiting') await environment.decide(pick(4) ? 'approve' : 'deny');
            else if (queued.length > 0) {
              const run = await agent.claim(queued[pick(queued.length)].id);
              if (!run) continue;
              const fate = pick(16);
              judge(run, fate < 13, operation.kind);
              if (fate >= 12 && fate <= 13) await cancel();
              if (fate === 13) await run.api.finish({ status: 'cancelled' });
              else await agent.finish(run, fate < 13 ? {} : FAILURE);
            }
          }
        }

        let target = blueprintOf(first).things;
        const launched = (await put(first)).body;
        const environment = server.environmentAt(space.path, launched.id);
        wanted.set(1, target);
        await carryOut(launched.operation_id);
        for (const { graph, back, ...body } of later) {
          const revision = back === undefined ? undefined : [...wanted.keys()][back % wanted.size];
          const next = graph ? blueprintOf(graph).things : (wanted.get(revision) ?? target);
          const reply = graph
            ? await put(graph)
            : await server.request('POST', `${environment.path}/operations`, {
                ...body,
                ...(revision && { revision, allow_removal: true }),
              });
          story.push(`${JSON.stringify({ ...body, revision })} ${graph ? blueprintOf(graph).text : ''}`);
          if (['invalid_move', 'revision_not_found'].includes(reply.body.errors?.[0].code)) continue;
          expect(reply.status, reply.text).toBe(202);
          const operation = await carryOut(reply.body.operation_id ?? reply.body.id);
          if (operation.kind !== 'update') continue;
          wanted.set(operation.revision, (target = next));
          if (operation.status === 'succeeded')
            expect([...world.keys()].sort(), story.join('\n')).toEqual(next.toSorted());
        }

        story.push('end');
        for (let tries = 0; (await environment.details()).computed_status !== 'Ended'; tries++) {
          expect(tries, story.join('\n')).toBeLessThan(20);
          await carryOut((await server.call('DELETE', environment.path)).operation_id);
        }
        expect([...world], story.join('\n')).toEqual([]);
      }),
      {
        seed: Number(process.env.SEQUENCES_SEED ?? 1),
        numRuns: Number(process.env.SEQUENCES ?? 25),
        endOnFailure: true,
      },
    );
    expect([...seen]).toEqual(
      expect.arrayContaining(['update succeeded', 'update failed', 'update cancelled', 'end failed']),
    );
  },
);
