import { GRAINS, type Story } from './workload.ts';

export interface Evidence {
  stories: Story[];
  /** The lines that the runs themselves wrote, in order. */
  journal: string[];
  environments: { id: string; name: string; status: string }[];
  operations: { name: string; id: string; kind: string; status: string }[];
  runs: { name: string; grain: string; phase: string; status: string; started: boolean; error: string }[];
}

/** Every breach of the crash contract that the evidence shows. */
export function findBreaches({ stories, journal, environments, operations, runs }: Evidence) {
  const breaches = runs
    .filter(({ status }) => !['succeeded', 'cancelled', 'interrupted'].includes(status))
    .map(({ name, grain, phase, status, error }) => `run left ${status}: ${name} ${grain} ${phase} ${error}`);

  for (const { name, ids, ends, operations: requested } of stories) {
    const check = (holds: boolean, breach: string) => holds || breaches.push(`${breach} (${name})`);
    const stored = environments.filter((environment) => environment.name === name);
    check(stored.length > 0 && ids.every((id) => id === stored[0].id), 'launch lost');
    check(stored.length < 2, 'launched twice');
    check(stored[0]?.status === 'ended', `stuck at ${stored[0]?.status}`);

    const ownOperations = operations.filter((operation) => operation.name === name);
    for (const { kind, status } of ownOperations)
      check(!['queued', 'running'].includes(status), `${kind} left ${status}`);
    for (const [kind, given] of Object.entries(requested)) {
      const same = ownOperations.filter((operation) => operation.kind === kind);
      check(
        given.every((id) => id === undefined || id === same[0]?.id),
        `${kind} lost`,
      );
      check(same.length < 2, `${kind} doubled`);
    }

    const lines = journal.flatMap((line) =>
      line.startsWith(`${name} `) ? [line.slice(name.length + 1)] : [],
    );
    for (const [grain, { retries, dependsOn }] of Object.entries(GRAINS)) {
      for (const phase of ['deploy', 'update', 'preview', 'action', 'destroy']) {
        const step = `${grain} ${phase}`;
        const count = (mark: string) => lines.filter((line) => line === `${step} ${mark}`).length;
        const own = runs.filter((run) => run.name === name && run.grain === grain && run.phase === phase);
        const requests =
          { deploy: 1, destroy: ends + Number('update' in requested) }[phase] ?? Number(phase in requested);
        const asked = (1 + retries) * requests;
        const success = own.findIndex(({ status }) => status === 'succeeded');
        check(count('overlap') === 0, `twice at once: ${step}`);
        check(count('start') <= asked, `run twice unasked: ${step}`);
        check(count('start') <= own.filter(({ started }) => started).length, `run unrecorded: ${step}`);
        check(success < 0 || success === own.length - 1, `run again after it succeeded: ${step}`);
        check(success < 0 || count('end') > 0, `succeeded without finishing: ${step}`);
      }
      const deploys = ['deploy', 'update'].filter((phase) => lines.includes(`${grain} ${phase} start`));
      if (deploys.length === 0) continue;
      const last = lines.findLastIndex((line) => line.startsWith(`${grain} `));
      check(lines[last] === `${grain} destroy end`, `not torn down: ${grain}`);
      if (!dependsOn) continue;
      for (const phase of deploys) {
        const ready = lines.lastIndexOf(`${dependsOn} ${phase} end`);
        check(ready >= 0 && ready < lines.indexOf(`${grain} ${phase} start`), `deployed early: ${grain}`);
      }
      check(last < lines.indexOf(`${dependsOn} destroy start`), `destroyed early: ${dependsOn}`);
    }
  }
  return breaches;
}
