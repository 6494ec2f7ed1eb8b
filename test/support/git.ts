import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterFile } from './cleanup.ts';

/** By path. Null deletes a file, and one that starts with `#!` is executable. */
export type Files = Record<string, string | Buffer | null>;

export interface TestRepository {
  path: string;
  /** Returns the new commit's id. */
  commit(files: Files): Promise<string>;
  git(...args: string[]): Promise<string>;
  head(): Promise<string>;
}

const env = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Tests',
  GIT_AUTHOR_EMAIL: 'tests@example.com',
  GIT_COMMITTER_NAME: 'Tests',
  GIT_COMMITTER_EMAIL: 'tests@example.com',
};

/** One script, because a test's worker takes longer to start a process than git takes to run. */
const COMMIT = `git add --all --force
git -c maintenance.auto=false commit --quiet --allow-empty --message='Change files'
git rev-parse HEAD`;

/** A git repository with one commit on `main`, removed when the test file ends. */
export async function createRepository(files: Files): Promise<TestRepository> {
  const path = await mkdtemp(join(tmpdir(), 'grainyard-repository-'));
  afterFile(() => rm(path, { recursive: true, force: true }));
  const git = async (...args: string[]): Promise<string> =>
    (await execa('git', args, { cwd: path, env, extendEnv: false })).stdout;
  const head = (): Promise<string> => git('rev-parse', 'HEAD');

  async function commit(changes: Files): Promise<string> {
    for (const [name, content] of Object.entries(changes)) await replaceFile(join(path, name), content);
    return (await execa('sh', ['-ec', COMMIT], { cwd: path, env, extendEnv: false })).stdout;
  }

  await git('init', '--quiet', '--initial-branch=main', '--template=');
  await commit(files);
  return { path, commit, git, head };
}

async function replaceFile(file: string, content: Files[string]): Promise<void> {
  await rm(file, { recursive: true, force: true });
  if (content === null) return;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content, { mode: content.toString().startsWith('#!') ? 0o755 : 0o644 });
}
