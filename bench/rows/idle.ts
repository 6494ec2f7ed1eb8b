import { ok } from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { checkResults, countingBlueprint, countingPlaybook } from '../counting.ts';
import { familyOf } from '../cpu.ts';
import { proportionalSize } from '../memory.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launching, startServer } from '../server.ts';
import { launchingShell, shellBlueprint } from '../shell-grains.ts';

const GRAINS = 3;
const REST_SECONDS = 30;

export const row: Row = {
  title: 'An idle server, with its Postgres and warm runner',
  async *measure(bench) {
    for (const { version, bin } of bench.ansibles) {
      const server = await startServer(bench, bin);
      await addRepository(bench, server, {
        'site.yml': countingPlaybook,
        'blueprints/ansible.yaml': countingBlueprint(GRAINS, true),
        'blueprints/shell.yaml': shellBlueprint(GRAINS, 'chain'),
      });
      for (const work of [
        launching(server, 'ansible', checkResults(GRAINS)),
        launchingShell(server, 'shell', GRAINS),
      ])
        await work.run().then((check) => check());
      await delay(REST_SECONDS * 1000);

      const family = familyOf(server.pid).map(({ pid }) => pid);
      const read = (file: string, pid: number): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
      ok(
        family.some((pid) => read('cmdline', pid).includes('preloader')),
        'The warm runner is not there.',
      );
      const sizes = new Map<string, number>();
      for (const pid of family) {
        const name = read('comm', pid).trim();
        sizes.set(name, (sizes.get(name) ?? 0) + proportionalSize(pid));
      }
      yield {
        name: `ansible-core ${version}, ${REST_SECONDS} s after its last run`,
        details: [...sizes].map(([name, size]) => `${name.padEnd(24)} ${size.toFixed(0)} MB`),
        figures: [{ name: 'PSS, MB', value: [...sizes.values()].reduce((a, b) => a + b), atMost: 350 }],
      };
    }
  },
};
