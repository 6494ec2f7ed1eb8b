import { mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { create } from 'tar';
import { onTestFinished } from 'vitest';
import { inheritedEnvironment } from '../../src/agent/workspace/environment.ts';
import { openWorkspace } from '../../src/agent/workspace/workspace.ts';

/** By path. Text that starts with `#!` is executable. */
export type Tree = Record<string, string | { link: string }>;

type WorkspaceOptions = Parameters<typeof openWorkspace>[0];

/** Removed when the test ends. */
export async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'grainyard-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** A real workspace in which every source is `files`, or the folder that it names. `bin` goes first on PATH. */
export async function createWorkspace(
  options: { files?: Tree | string; bin?: string } & Partial<WorkspaceOptions> = {},
) {
  const { files = {}, bin, ...overrides } = options;
  const folder = await temporaryFolder();
  const directory = join(folder, 'a run');
  const chunks: Buffer[] = [];
  const env = inheritedEnvironment(process.env, []);
  const workspace = await openWorkspace({
    directory,
    signal: new AbortController().signal,
    fetchSource: () => pack(files, folder),
    write: (chunk) => Promise.resolve(void chunks.push(chunk)),
    ...overrides,
    env: {
      ...env,
      PATH: [bin, env.PATH].filter(Boolean).join(delimiter),
      // No test may reach an SSH server that it did not start, even when the code under test is wrong.
      ANSIBLE_SSH_EXECUTABLE: 'false',
      ...overrides.env,
    },
  });
  return { workspace, directory, log: () => Buffer.concat(chunks).toString() };
}

async function pack(files: Tree | string, parent: string): Promise<string> {
  const folder = await mkdtemp(join(parent, 'source-'));
  for (const [name, content] of Object.entries(typeof files === 'string' ? {} : files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    if (typeof content === 'string')
      await writeFile(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
    else await symlink(content.link, path);
  }
  const file = `${folder}.tar.gz`;
  await create({ file, cwd: typeof files === 'string' ? files : folder, gzip: true }, ['.']);
  return file;
}
