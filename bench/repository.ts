import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import type { Bench } from './row.ts';
import { type Server, SPACE } from './server.ts';

/** Commits the documents as YAML files and any bytes as they are, connects the repository to the server, and gives its path. */
export async function addRepository(
  bench: Bench,
  server: Server,
  documents: Record<string, object>,
): Promise<string> {
  const folder = await bench.folder();
  for (const [name, document] of Object.entries(documents)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(
      join(folder, name),
      Buffer.isBuffer(document)
        ? document
        : stringify(document, { aliasDuplicateObjects: false, lineWidth: 0 }),
    );
  }
  const git = execa({ cwd: folder, env: { GIT_CONFIG_GLOBAL: '/dev/null' } });
  await git`git init --initial-branch=main`;
  await git`git add --all`;
  await git`git -c user.name=Benchmark -c user.email=bench@example.com commit --message=Add`;
  await server.call('POST', `${SPACE}/repositories`, { repository_name: 'bench', repository_url: folder });
  return folder;
}
