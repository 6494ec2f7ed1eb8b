import { equal } from 'node:assert/strict';
import { createCipheriv } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { connectTo } from '../database.ts';
import { peakSize } from '../memory.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { SPACE, startServer } from '../server.ts';

const FILES = 2000;
const FILE_BYTES = 100_000;

const BLUEPRINT = {
  spec_version: 2,
  outputs: { line: { value: '{{ .grains.read.outputs.LINE }}' } },
  grains: {
    read: {
      kind: 'shell',
      spec: {
        files: [{ source: 'bench', path: 'files/1000.line' }],
        activities: {
          deploy: {
            commands: [{ name: 'read', command: 'export LINE=$(cat 1000.line)', outputs: ['LINE'] }],
          },
        },
      },
    },
  },
};

export const row: Row = {
  title: 'A repository of 200 MB',
  async *measure(bench) {
    const server = await startServer(bench);
    const noise = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
    const files = Array.from({ length: FILES }, (_, index) => [
      `files/${index}.bin`,
      noise.update(Buffer.alloc(FILE_BYTES)),
    ]);
    const folder = await addRepository(bench, server, {
      ...Object.fromEntries(files),
      'blueprints/read.yaml': BLUEPRINT,
    });
    const git = execa({ cwd: folder, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
    const { client } = await connectTo(bench, server);
    const databaseSize = async (): Promise<number> =>
      Number((await client.query('SELECT pg_database_size(current_database()) AS size')).rows[0].size) / 1e6;

    /** Gives the function that launches the new commit, and checks that the run saw its line. */
    async function commitLine(line: string): Promise<() => Promise<void>> {
      await writeFile(join(folder, 'files/1000.line'), `${line}\n`);
      await git`git add files/1000.line`;
      await git`git -c user.name=Benchmark -c user.email=bench@example.com commit --message=Change`;
      const { stdout: commit } = await git`git rev-parse HEAD`;
      return async () => {
        const source = { blueprint_name: 'read', repository_name: 'bench', commit };
        const { id } = await server.call<{ id: string }>('POST', `${SPACE}/environments`, { source });
        const outputs = await server.call<{ line: string }>(
          'GET',
          `${SPACE}/environments/${id}/outputs?wait=100`,
        );
        equal(outputs.line, line);
      };
    }

    const empty = await databaseSize();
    await (
      await commitLine('first')
    )();
    const afterFirst = await databaseSize();
    for (let count = 1; count <= 10; count++) await (await commitLine('alone '.repeat(100 * count).trim()))();
    const afterTen = await databaseSize();
    const launches = [];
    for (let count = 1; count <= 8; count++) launches.push(await commitLine(`together ${count}`));
    await Promise.all(launches.map((launch) => launch()));

    yield {
      name: 'a launch of each of 19 commits that change one line',
      details: [`the first adds ${(afterFirst - empty).toFixed(0)} MB to the database`],
      figures: [
        { name: 'database growth for the next ten, MB', value: afterTen - afterFirst, atMost: 20 },
        {
          name: 'peak server memory with the last eight at once, MB',
          value: peakSize(server.pid),
          atMost: 600,
        },
      ],
    };
  },
};
