import { equal } from 'node:assert/strict';
import { exportingResult } from '../counting.ts';
import { peakSize } from '../memory.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row } from '../row.ts';
import { launching, startServer } from '../server.ts';

const tasks = [
  { command: "sh -c 'echo {{ inventory_hostname }}'", register: 'name' },
  { set_fact: { is_right: '{{ name.stdout == inventory_hostname }}' } },
  { assert: { that: 'is_right', quiet: true } },
  { ...exportingResult('{{ ansible_play_hosts | length }}'), run_once: true },
];

export const row: Row = {
  title: '1,000 hosts against 100',
  async *measure(bench) {
    for (const { version, bin } of bench.ansibles.slice(-1)) {
      const [small, large] = [await serve(bench, bin, 100), await serve(bench, bin, 1000)];
      // `race` warms up only the first.
      await large.run().then((check) => check());
      const [baseline, ...others] = await race([small, large], bench.rounds);
      yield {
        name: `ansible-core ${version}`,
        details: [
          ...[baseline, ...others].map(({ summary }) => summary),
          ...[small, large].map(
            ({ name, pid }) => `${name.padEnd(24)} peak RSS ${peakSize(pid).toFixed(0)} MB`,
          ),
        ],
        figures: [
          ...others.flatMap((timing) => ratios(timing, baseline, 11)),
          { name: 'server memory', value: peakSize(large.pid) / peakSize(small.pid), atMost: 1.2 },
        ],
      };
    }
  },
};

/** Each size has a server of its own, whose peak is then that size's. */
async function serve(bench: Bench, bin: string, count: number): Promise<Contender & { pid: number }> {
  const server = await startServer(bench, bin);
  const hosts = Object.fromEntries(Array.from({ length: count }, (_, index) => [`host${index}`, {}]));
  const vars = {
    ansible_connection: 'local',
    ansible_python_interpreter: '{% raw %}{{ ansible_playbook_python }}{% endraw %}',
  };
  const spec = {
    source: { path: 'site.yml' },
    'inventory-file': { all: { hosts, vars } },
    outputs: ['result'],
  };
  await addRepository(bench, server, {
    'site.yml': [{ hosts: 'all', gather_facts: false, tasks }],
    'blueprints/fleet.yaml': {
      spec_version: 2,
      grains: { site: { kind: 'ansible', spec } },
      outputs: { result: { value: '{{ .grains.site.outputs.result }}' } },
    },
  });
  const check = (outputs: unknown): void => equal(Number((outputs as { result: unknown }).result), count);
  return { ...launching(server, 'fleet', check), name: `${count} hosts`, pid: server.pid };
}
