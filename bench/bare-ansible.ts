import { equal } from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expectedResults } from './counting.ts';
import type { Contender } from './race.ts';
import type { Bench } from './row.ts';

const collections = fileURLToPath(new URL('../dist/grains/ansible/plugins', import.meta.url));
const runner = fileURLToPath(new URL('../.tools/ansible-runner/bin/ansible-runner', import.meta.url));

interface Work {
  bin: string;
  repository: string;
  count: number;
}

/** The same playbooks without Grainyard. Of ours they get only the plugin that exports outputs. */
export async function bareAnsible(bench: Bench, { bin, repository, count }: Work) {
  const home = await bench.folder();
  const shell = execa({
    shell: true,
    cwd: repository,
    stdin: 'ignore',
    extendEnv: false,
    env: {
      PATH: [bin, process.env.PATH].join(delimiter),
      LANG: 'C.UTF-8',
      HOME: home,
      ANSIBLE_COLLECTIONS_PATH: collections,
      RUNNER: runner,
    },
  });
  const numbers = `seq 0 ${count - 1}`;
  const playbook = (number: string): string =>
    `GRAINYARD_OUTPUTS_FILE="$HOME/${number}.json" ansible-playbook site.yml -e number=${number}`;
  const loop = (command: string): string => `for n in $(${numbers}); do ${command} || exit; done`;

  async function check(): Promise<void> {
    const files = Array.from({ length: count }, (_, index) => join(home, `${index}.json`));
    const texts = await Promise.all(files.map((file) => readFile(file, 'utf8')));
    equal(texts.map((text) => JSON.parse(text).result).join(' '), expectedResults(count));
    await Promise.all(files.map((file) => rm(file)));
  }

  const contender = (name: string, script: string): Contender => ({
    name,
    run: () => shell(script).then(() => check),
  });
  const viaRunner = `GRAINYARD_OUTPUTS_FILE="$HOME/$n.json" "$RUNNER" run "$HOME" --project-dir "$PWD" -p site.yml --cmdline "-e number=$n"`;
  return {
    loop: contender('plain loop', loop(playbook('$n'))),
    xargs: (width: number) =>
      contender(`xargs -P ${width}`, `${numbers} | xargs -P ${width} -I @ env ${playbook('@')}`),
    /** Empty where it is not installed. */
    runner: existsSync(runner) ? [contender('ansible-runner', loop(viaRunner))] : [],
  };
}
