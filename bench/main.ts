import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Command } from 'commander';
import { ansibleVersions } from '../test/support/tools.ts';
import type { Bench, Figure, Row } from './row.ts';

const known = (await readdir(new URL('rows', import.meta.url))).map((file) => basename(file, '.ts'));
const command = new Command('npm run bench --')
  .argument('[rows...]', `of ${known.join(', ')}; all by default`)
  .option('--rounds <count>', 'how often each contender is timed', '5')
  .option('--ansible <version>', 'measure this release of ansible-core alone')
  .parse();
const options = command.opts<{ rounds: string; ansible?: string }>();
const releases = ansibleVersions.filter(({ version }) => version === (options.ansible ?? version));
const unknown = command.args.find((name) => !known.includes(name));
if (unknown) command.error(`There is no row "${unknown}". Choose from ${known.join(', ')}.`);
if (!/^[1-9]\d*$/.test(options.rounds)) command.error('--rounds must be a whole number, at least 1.');
if (releases.length === 0) command.error('No such release of ansible-core is installed in .tools.');

const undos: (() => unknown)[] = [];
const bench: Bench = {
  rounds: Number(options.rounds),
  releases,
  ansibles: releases.filter((_, index) => index === 0 || index === releases.length - 1),
  defer: (undo) => void undos.push(undo),
  async folder() {
    const folder = await mkdtemp(join(tmpdir(), 'grainyard-bench-'));
    undos.push(() => rm(folder, { recursive: true, force: true }));
    return folder;
  },
};

process.once('SIGINT', () => void cleanUp().finally(() => process.exit(130)));
console.log(`${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}, ${bench.rounds} rounds`);
for (const name of command.args.length > 0 ? command.args : known) {
  const { row } = (await import(`./rows/${name}.ts`)) as { row: Row };
  await report(row).finally(cleanUp);
}

async function report(row: Row): Promise<void> {
  for await (const { name, details, figures } of row.measure(bench)) {
    console.log(`\n${row.title}: ${name}`);
    for (const line of [...details, ...figures.map(describe)]) console.log(`  ${line}`);
    if (!figures.every(holds)) process.exitCode = 1;
    await cleanUp();
  }
}

function describe(figure: Figure): string {
  const { name, value, atMost, atLeast } = figure;
  const target = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
  const judged = (atMost ?? atLeast) === undefined ? '' : ` (${target}: ${holds(figure) ? 'met' : 'MISSED'})`;
  return `${name}: ${value.toFixed(2)}${judged}`;
}

function holds({ value, atMost = Infinity, atLeast = -Infinity }: Figure): boolean {
  return value <= atMost && value >= atLeast;
}

async function cleanUp(): Promise<void> {
  for (const undo of undos.splice(0).reverse()) await undo();
}
